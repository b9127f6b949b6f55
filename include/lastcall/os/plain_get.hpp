#pragma once

#include "lastcall/io/http.hpp"

namespace lastcall::io {

/// The address in a URL of the form http://IP[:PORT]/PATH.
std::optional<Address> plain_address(const std::string& url);

/// HttpClient's fast path for polls, with Beast's parser. An idle agent does nothing but poll, and libcurl's set-up of
/// each connection would take it past its limit on idle CPU (docs/performance.md).
Task<Result<Response>> plain_get(Loop& loop, Address address, Request request);

}  // namespace lastcall::io
