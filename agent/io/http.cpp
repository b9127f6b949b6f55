#include "lastcall/io/http.hpp"

#include "lastcall/io/process.hpp"

namespace lastcall::io {

Failure no_answer() { return {Cause::transient, "no answer in time", "timeout"}; }

Failure too_large(std::size_t limit) {
  return fail(Cause::invalid, "the reply is larger than the limit of {} KiB", limit / 1024);
}

Failure Response::failure() const {
  Cause cause = Cause::invalid;
  if (status >= 500 || status == 408) cause = Cause::transient;
  if (status == 429 || status == 503) cause = Cause::throttled;
  if (status == 401 || status == 403) cause = Cause::denied;
  if (status == 404) cause = Cause::absent;
  return {cause, fmt::format("HTTP {}", status), std::to_string(status), retry_after};
}

Result<std::string> find_ca_bundle() {
  if (std::string named = environment("SSL_CERT_FILE"); !named.empty()) {
    if (exists(named)) return named;
    return fail(Cause::transient, "SSL_CERT_FILE names {}, which does not exist", named);
  }
  // A static binary cannot know at build time which distribution it will run on.
  for (const char* path :
       {"/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/certs/ca-certificates.crt",
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (exists(path)) return std::string{path};
  }
  return fail(Cause::transient, "this host has no CA bundle; install ca-certificates, or set SSL_CERT_FILE");
}

}  // namespace lastcall::io
