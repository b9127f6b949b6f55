#pragma once

namespace lastcall::io {

/// Whether this process runs in a Kubernetes pod.
bool in_pod();

}  // namespace lastcall::io
