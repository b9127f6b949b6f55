"""The EC2 calls that doctor makes: tags, both kinds of fleet, and instance types."""
import botocore.serialize
import botocore.session

from .api import required
from .signing import ApiError

MATCHING = "GetInstanceTypesFromInstanceRequirements"
_PAGE = 4


def instance_types(count, first=0):
    return [f"m{number}g.large" for number in range(first, first + count)]


def as_botocore_asks(**arguments):
    """The parameters that AWS's own SDK sends for matching types."""
    operation = botocore.session.get_session().get_service_model("ec2").operation_model(MATCHING)
    body = botocore.serialize.create_serializer("ec2").serialize_to_request(arguments, operation)["body"]
    return {key: str(value) for key, value in body.items() if key not in ("Action", "Version")}


class Ec2:
    def __init__(self, cloud):
        self.cloud = cloud
        self.tags = {"Name": "web"}  # Of the first instance.
        self.matches = {}  # Instance types, by the least vCPU count that is asked for.
        self._fleets, self._spot_fleets = {}, {}
        cloud.api.handlers.update({"ec2:DescribeTags": self._describe_tags,
                                   "ec2:DescribeFleets": self._describe_fleets,
                                   "ec2:DescribeSpotFleetRequests": self._describe_spot_fleets,
                                   "ec2:DescribeInstanceTypes": self._describe_types,
                                   "ec2:" + MATCHING: self._match})

    def join_fleet(self, description):
        """Moves the first instance from its group to an EC2 Fleet."""
        id = self.tags["aws:ec2:fleet-id"] = "fleet-73fbd2ce-aa30-494c-8788-1cee4example"
        self._fleets[id] = {"fleetId": id, "fleetState": "active", **description}
        self.cloud.group.remove()

    def join_spot_fleet(self, config):
        id = self.tags["aws:ec2spot:fleet-request-id"] = "sfr-73fbd2ce-aa30-494c-8788-1cee4example"
        self._spot_fleets[id] = {"spotFleetRequestId": id, "spotFleetRequestConfig": config}
        self.cloud.group.remove()

    def _describe_tags(self, params):
        id = self.cloud.instance.id
        if (params.get("Filter.1.Name"), params.get("Filter.1.Value.1")) != ("resource-id", id):
            raise ApiError("InvalidParameterValue", "the tags of other resources", violation=True)
        return {"tagSet": [{"resourceId": id, "resourceType": "instance", "key": key, "value": value}
                           for key, value in self.tags.items()]}

    def _describe_fleets(self, params):
        if not (fleet := self._fleets.get(required(params, "FleetId.1"))):
            raise ApiError("InvalidFleetId.NotFound", "The fleet ID does not exist")
        return {"fleetSet": [fleet]}

    def _describe_spot_fleets(self, params):
        if not (fleet := self._spot_fleets.get(required(params, "SpotFleetRequestId.1"))):
            raise ApiError("InvalidSpotFleetRequestId.NotFound", "The request ID does not exist")
        return {"spotFleetRequestConfigSet": [fleet]}

    def _describe_types(self, params):
        """All of one size. moto has the real catalogue."""
        names = [params["InstanceType.1"]] if "InstanceType.1" in params else instance_types(12)
        return {"instanceTypeSet": [
            {"instanceType": name, "vCpuInfo": {"defaultVCpus": 2}, "memoryInfo": {"sizeInMiB": 8192},
             "supportedUsageClasses": ["on-demand", "spot"]} for name in names]}

    def _match(self, params):
        for name in ("ArchitectureType.1", "VirtualizationType.1", "InstanceRequirements.MemoryMiB.Min"):
            required(params, name)
        types = self.matches[int(required(params, "InstanceRequirements.VCpuCount.Min"))]
        start = int(params.get("NextToken", 0))
        return {"instanceTypeSet": [{"instanceType": name} for name in types[start:start + _PAGE]],
                "nextToken": start + _PAGE if start + _PAGE < len(types) else None}
