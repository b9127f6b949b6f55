#include <gmock/gmock.h>

#include "lastcall/aws/autoscaling.hpp"
#include "lastcall/aws/ec2.hpp"
#include "lastcall/aws/eks.hpp"
#include "lastcall/aws/xml.hpp"

namespace lastcall::aws {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

// These only compare text. Nothing connects.
TEST(Endpoints, TheMetadataServiceByModeOrName) {
  EXPECT_THAT(Environment{{}}.metadata_endpoint(), testing::StartsWith("http://169.254."));
  EXPECT_THAT((Environment{{{"AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "IPv6"}}}.metadata_endpoint()),
              testing::StartsWith("http://[fd00:ec2:"));
  const Environment both{
      {{"AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "IPv6"}, {"AWS_EC2_METADATA_SERVICE_ENDPOINT", "http://[::1]:1/"}}};
  EXPECT_EQ(both.metadata_endpoint(), "http://[::1]:1");
}

TEST(Endpoints, EachPartition) {
  const Environment plain{{}};
  const Environment fips{{{"AWS_USE_FIPS_ENDPOINT", "TRUE"}}};
  const Environment dual{{{"AWS_USE_DUALSTACK_ENDPOINT", "true"}}};
  EXPECT_EQ(plain.endpoint(service::autoscaling, "eu-west-1"), "https://autoscaling.eu-west-1.amazonaws.com");
  EXPECT_EQ(plain.endpoint(service::ecs, "cn-north-1"), "https://ecs.cn-north-1.amazonaws.com.cn");
  EXPECT_EQ(plain.endpoint(service::eventbridge, "eu-west-1"), "https://events.eu-west-1.amazonaws.com");
  EXPECT_EQ(plain.endpoint(service::sts, "eusc-de-east-1"), "https://sts.eusc-de-east-1.amazonaws.eu");
  EXPECT_EQ(plain.endpoint(service::ec2, "xx-new-1", "new.example"), "https://ec2.xx-new-1.new.example");
  EXPECT_EQ(dual.endpoint(service::elb, "us-east-1", "amazonaws.com"),
            "https://elasticloadbalancing.us-east-1.api.aws");
  EXPECT_EQ(fips.endpoint(service::autoscaling, "us-east-1"), "https://autoscaling-fips.us-east-1.amazonaws.com");
  EXPECT_EQ(fips.endpoint(service::autoscaling, "us-gov-west-1"), "https://autoscaling.us-gov-west-1.amazonaws.com");
  EXPECT_EQ(fips.endpoint(service::ecs, "us-gov-west-1"), "https://ecs-fips.us-gov-west-1.amazonaws.com");
}

TEST(Endpoints, AServicesOwnVariableWinsUnlessAllAreIgnored) {
  io::Environment variables{{"AWS_ENDPOINT_URL", "http://all"}, {"AWS_ENDPOINT_URL_ECS", "http://ecs/"}};
  EXPECT_EQ(Environment{variables}.endpoint(service::ecs, "r"), "http://ecs");
  EXPECT_EQ(Environment{variables}.endpoint(service::ec2, "r"), "http://all");
  variables["AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"] = "true";
  EXPECT_EQ(Environment{variables}.endpoint(service::ecs, "r"), "https://ecs.r.amazonaws.com");
}

Failure query_error(int status, std::string_view code, std::string_view message = "") {
  return classify(
      {status, fmt::format("<ErrorResponse><Error><Code>{}</Code><Message>{}</Message></Error></ErrorResponse>", code,
                           message)});
}

TEST(Failures, AreClassedInEachOfAwsForms) {
  EXPECT_EQ(query_error(400, "Throttling").cause, Cause::throttled);
  EXPECT_EQ(query_error(500, "ResourceContention").cause, Cause::transient);
  EXPECT_EQ(query_error(403, "AccessDenied").cause, Cause::denied);
  EXPECT_EQ(query_error(400, "ValidationError", "No active Lifecycle Action found with instance ID i-1").cause,
            Cause::absent);
  EXPECT_EQ(query_error(400, "ValidationError", "anything else").cause, Cause::invalid);
  EXPECT_EQ(classify({400, R"({"__type": "com.amazon#AccessDeniedException"})"}).cause, Cause::denied);
  EXPECT_EQ(
      classify({403, "<Response><Errors><Error><Code>UnauthorizedOperation</Code></Error></Errors></Response>"}).cause,
      Cause::denied);
  EXPECT_EQ(classify({403, "<html>a proxy</html>"}).cause, Cause::transient);
  EXPECT_THAT(query_error(403, "SignatureDoesNotMatch", "x-amz-security-token:SECRET").message,
              Not(HasSubstr("SECRET")));
}

TEST(Replies, AnEmptyOneIsNotAnEmptyList) {
  EXPECT_FALSE(read_membership(json::object{}, "i-1"));
  EXPECT_FALSE(read_hooks(json::object{}));
  EXPECT_FALSE(read_membership(*parse_xml("<AutoScalingInstances/>"), "i-1")->has_value());
}

TEST(Replies, DeepNestingIsRefused) {
  std::string open;
  std::string close;
  for (int depth = 0; depth < 10'000; ++depth) open += "<a>", close += "</a>";
  EXPECT_THAT(parse_xml(open + close).error().message, HasSubstr("deeper than 32"));
  EXPECT_FALSE(json::parse(std::string(10'000, '[')));
}

TEST(Maintenance, EachEntryStandsAlone) {
  const auto schedule = parse_schedule(R"([
      {"EventId": "a", "Code": "system-reboot", "State": "active", "NotBefore": "1 Jan 2027 09:00:43 GMT"},
      {"EventId": "b", "Code": "system-reboot", "State": "canceled", "NotBefore": "21 Jan 2027 09:00:43 GMT"},
      {"EventId": "c", "Code": "instance-stop", "State": "active", "NotBefore": "tomorrow"}, 7])");
  ASSERT_EQ(schedule->active.size(), 1);
  EXPECT_EQ(to_text(schedule->active[0].not_before), "2027-01-01T09:00:43Z");
  EXPECT_THAT(schedule->unreadable, ElementsAre("c", ""));
}

TEST(Eks, OnlyPlainPluginsAreMintedInProcess) {
  using Request = eks::TokenRequest;
  EXPECT_EQ(eks::recognise({"aws", {"--region", "r", "eks", "get-token", "--cluster-name=c", "--output", "json"}}),
            (Request{"c", "r"}));
  EXPECT_EQ(eks::recognise({"/usr/bin/aws-iam-authenticator", {"token", "-i", "c"}}), (Request{"c", ""}));
  EXPECT_FALSE(eks::recognise({"aws", {"eks", "get-token", "--cluster-name", "c", "--role-arn", "a"}}));
  EXPECT_FALSE(eks::recognise({"aws", {"eks", "get-token", "--cluster-name", "c"}, {{"AWS_PROFILE", "p"}}}));
  EXPECT_FALSE(eks::recognise({"aws", {"eks", "get-token", "--cluster-name"}}));
  EXPECT_FALSE(eks::recognise({"other", {"token", "-i", "c"}}));
}

TEST(Requirements, BothSpellingsMakeTheSameRequest) {
  const auto want = ElementsAre(Pair("InstanceRequirements.VCpuCount.Min", "2"),
                                Pair("InstanceRequirements.CpuManufacturer.1", "amd"));
  EXPECT_THAT(ec2::requirement_parameters(*parse_xml(
                  "<VCpuCount><Min>2</Min></VCpuCount><CpuManufacturers><member>amd</member></CpuManufacturers>")),
              want);
  EXPECT_THAT(ec2::requirement_parameters(*parse_xml(
                  "<vCpuCount><min>2</min></vCpuCount><cpuManufacturerSet><item>amd</item></cpuManufacturerSet>")),
              want);
}

}  // namespace
}  // namespace lastcall::aws
