#pragma once

#include "lastcall/io/files.hpp"
#include "lastcall/io/http.hpp"

namespace lastcall::nomad {

struct Credentials {
  std::string token;  ///< a secret. Empty if there is none
  std::shared_ptr<const io::Tls> tls;
};

/// A file that holds one token and nothing else. No failure shows any of its text.
Result<std::string> parse_token(std::string_view text);

/// Reads the token and, if `secure`, the files that Nomad's variables for TLS name. Each must be trusted, but one of
/// `trusted_users` may own it.
Result<Credentials> load_credentials(const io::Path& token_file, bool secure,
                                     const std::vector<std::string>& trusted_users);

}  // namespace lastcall::nomad
