#pragma once

#include "lastcall/io/http.hpp"
#include "lastcall/io/http_server.hpp"

namespace lastcall::io {

/// The address in a URL of the form http://IP[:PORT], with no path.
std::optional<Address> plain_address(const std::string& url);

/// Makes a GET of a URL under such an address, by Beast. Polls are all that an agent at rest does, and libcurl's
/// set-up for each connection would be a third of its CPU time. Only the URL, headers, timeout and limit count.
Task<Result<Response>> plain_get(Loop& loop, Address address, Request request);

}  // namespace lastcall::io
