#include "lastcall/io/pod.hpp"

#include "lastcall/io/process.hpp"

namespace lastcall::io {

// The kubelet sets it in every container.
bool in_pod() { return !environment("KUBERNETES_SERVICE_HOST").empty(); }

}  // namespace lastcall::io
