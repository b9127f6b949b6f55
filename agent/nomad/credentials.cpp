#include "lastcall/nomad/credentials.hpp"

#include "lastcall/io/process.hpp"
#include "lastcall/io/text.hpp"
#include "lastcall/io/trusted_users.hpp"

namespace lastcall::nomad {
namespace {

/// A workload identity is a JWT, and far longer than an ACL token.
constexpr std::size_t token_limit = std::size_t{16} * 1024;
constexpr std::size_t pem_limit = std::size_t{1024} * 1024;

/// Appends the file that the variable names or, for a folder, each file in it.
Result<> read_pem(const char* variable, const io::TrustedUsers& owners, std::string& out) {
  const io::Path path = io::environment(variable);
  if (path.empty()) return success;
  std::vector<io::Path> files{path};
  if (io::file_type(path) == io::FileType::folder) {
    const auto names = io::list_folder(path);
    if (!names) return names.error().about(variable);
    files.clear();
    for (const std::string& name : *names) files.push_back(path / name);
  }
  for (const io::Path& file : files) {
    const auto text = owners.read(file, pem_limit);
    if (!text) return text.error().about(variable);
    out += *text + "\n";
  }
  if (out.find("-----END ") != std::string::npos) return success;
  return fail(Cause::invalid, "{}: {} is not PEM; is it half-written?", variable, path.native());
}

Result<io::Tls> load_tls(const io::TrustedUsers& owners) {
  const std::string skip = io::lower(io::environment("NOMAD_SKIP_VERIFY"));
  io::Tls tls{.server_name = io::environment("NOMAD_TLS_SERVER_NAME"),
              .verify = skip != "1" && skip != "t" && skip != "true"};
  const char* authority = io::environment("NOMAD_CACERT").empty() ? "NOMAD_CAPATH" : "NOMAD_CACERT";
  if (auto read = read_pem(authority, owners, tls.ca); !read) return read.error();
  if (auto read = read_pem("NOMAD_CLIENT_CERT", owners, tls.certificate); !read) return read.error();
  if (auto read = read_pem("NOMAD_CLIENT_KEY", owners, tls.key); !read) return read.error();
  if (tls.certificate.empty() != tls.key.empty())
    return fail(Cause::invalid, "set both NOMAD_CLIENT_CERT and NOMAD_CLIENT_KEY, or neither");
  return tls;
}

}  // namespace

Result<std::string> parse_token(std::string_view text) {
  const std::string_view token = io::trim(io::without_byte_order_mark(text));
  if (!io::made_of(token, "-._", token_limit))
    return fail(Cause::invalid, "it must hold the token's Secret ID alone, as UTF-8 text");
  return std::string{token};
}

Result<Credentials> load_credentials(const io::Path& token_file, bool secure,
                                     const std::vector<std::string>& trusted_users) {
  const io::TrustedUsers owners{trusted_users};
  Credentials credentials;
  if (!token_file.empty()) {
    const auto text = owners.read(token_file, token_limit);
    const auto token = text ? in_context(token_file.native(), parse_token(*text)) : text;
    if (!token) return token.error().as(Cause::denied).about("nomad.token_file");
    credentials.token = *token;
  }
  if (!secure) return credentials;
  auto tls = load_tls(owners);
  if (!tls) return tls.error().as(Cause::denied);
  credentials.tls = std::make_shared<const io::Tls>(std::move(*tls));
  return credentials;
}

}  // namespace lastcall::nomad
