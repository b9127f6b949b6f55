#pragma once

#include "lastcall/io/http.hpp"
#include "lastcall/io/json.hpp"

namespace lastcall::io {

inline constexpr std::size_t max_list_length = 20'000;
inline constexpr std::size_t max_element_size = std::size_t{4} * 1024 * 1024;

using OnElement = std::function<Result<>(const json::Value&)>;

/// Sends a request that is answered with a JSON array, and passes on each element as it arrives, so that the array is
/// never in memory. It fails at the first element that `on_element` refuses. An error status gives a Response.
Task<Result<Response>> fetch_list(HttpClient& http, Request request, OnElement on_element);

}  // namespace lastcall::io
