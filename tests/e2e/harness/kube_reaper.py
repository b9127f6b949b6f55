"""The one duty of a kubelet that a drain depends on: it removes pods that were told to stop."""

import http.client
import json
import socket
import threading


class Reaper:
    """Leaves alone the pods that are labelled to linger."""

    def __init__(self, node):
        self._api, self._pods = node.api, node.pods_path
        # From a version, because the etcd in use is too old for a watch without one.
        version = self._api.get(f"{self._pods}?limit=1")["metadata"]["resourceVersion"]
        self._watch = self._api.connect(timeout=None)
        self._watch.request("GET", f"{self._pods}?watch=1&resourceVersion={version}"
                                   f"&fieldSelector=spec.nodeName={node.name}&labelSelector=lingers=False")
        self._thread = threading.Thread(target=self._reap, args=(self._watch.getresponse(),), daemon=True)
        self._thread.start()

    def _reap(self, events):
        try:
            for event in map(json.loads, events):
                metadata = event["object"]["metadata"]
                if event["type"] == "MODIFIED" and metadata.get("deletionGracePeriodSeconds"):
                    self._api.delete(f"{self._pods}/{metadata['name']}", gracePeriodSeconds=0,
                                     preconditions={"uid": metadata["uid"]})
        except (OSError, ValueError, http.client.IncompleteRead):
            pass  # Cut off by __exit__.

    def __enter__(self):
        return self

    def __exit__(self, *_):
        socket.socket.shutdown(self._watch.sock, socket.SHUT_RDWR)  # SSLSocket's own races with the reader.
        self._thread.join()
        self._watch.close()
