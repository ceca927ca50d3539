#include "server/security/tls.h"

#include <grpcpp/security/server_credentials.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509.h>
#include <spdlog/spdlog.h>

#include "server/store/file.h"

namespace lowdim::server {
namespace {

template <typename T>
struct Pem {
  std::string text;
  std::shared_ptr<T> first;
};

// Without this, OpenSSL would ask on the terminal.
int NoPassphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

template <typename T>
StatusOr<Pem<T>> ReadPem(const char* flag, const std::string& path, const char* kind,
                         T* (*parse)(BIO*, T**, pem_password_cb*, void*), void (*free)(T*)) {
  const StatusOr<std::string> text = ReadTextFile(path);
  if (!text.ok()) return InvalidArgument("{}: {}", flag, Message(text.status()));
  const std::shared_ptr<BIO> source(BIO_new_mem_buf(text->data(), static_cast<int>(text->size())),
                                    BIO_free);
  std::shared_ptr<T> first(parse(source.get(), nullptr, NoPassphrase, nullptr), free);
  if (first == nullptr) return InvalidArgument("{}: {} holds no {} as PEM", flag, path, kind);
  return Pem<T>{*text, std::move(first)};
}

StatusOr<Pem<X509>> ReadCertificates(const char* flag, const std::string& path) {
  return ReadPem(flag, path, "certificate", PEM_read_bio_X509, X509_free);
}

}  // namespace

StatusOr<std::shared_ptr<grpc::ServerCredentials>> CredentialsFor(const TlsOptions& options) {
  if (!options.certificate && !options.key && !options.client_ca) {
    return grpc::InsecureServerCredentials();
  }
  if (!options.certificate || !options.key) {
    return InvalidArgument("TLS needs both --tls-cert and --tls-key");
  }
  LOWDIM_ASSIGN_OR_RETURN(const auto chain, ReadCertificates("--tls-cert", *options.certificate));
  LOWDIM_ASSIGN_OR_RETURN(const auto key, ReadPem("--tls-key", *options.key, "unencrypted key",
                                                  PEM_read_bio_PrivateKey, EVP_PKEY_free));
  if (X509_check_private_key(chain.first.get(), key.first.get()) != 1) {
    return InvalidArgument("--tls-key is not the key of the first certificate in --tls-cert");
  }
  if (X509_cmp_current_time(X509_get0_notAfter(chain.first.get())) < 0) {
    spdlog::warn("--tls-cert has expired, so clients will refuse it");
  }
  grpc::SslServerCredentialsOptions ssl(
      options.client_ca ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                        : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE);
  ssl.pem_key_cert_pairs.push_back({key.text, chain.text});
  if (options.client_ca) {
    LOWDIM_ASSIGN_OR_RETURN(const auto roots,
                            ReadCertificates("--tls-client-ca", *options.client_ca));
    ssl.pem_root_certs = roots.text;
  }
  return grpc::SslServerCredentials(ssl);
}

StatusOr<std::shared_ptr<ssl_ctx_st>> TlsContextFor(const TlsOptions& options) {
  if (!options.certificate || !options.key) return nullptr;
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* const tls = context.get();
  if (tls == nullptr ||
      SSL_CTX_use_certificate_chain_file(tls, options.certificate->c_str()) != 1 ||
      SSL_CTX_use_PrivateKey_file(tls, options.key->c_str(), SSL_FILETYPE_PEM) != 1) {
    return InvalidArgument("--tls-cert and --tls-key cannot serve HTTPS; the key may be too weak");
  }
  SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
  // A session that is resumed would skip the check of the client's certificate.
  SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(tls, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(tls, 0);
  if (!options.client_ca) return context;
  if (SSL_CTX_load_verify_file(tls, options.client_ca->c_str()) != 1)
    return InvalidArgument("--tls-client-ca cannot be read");
  SSL_CTX_set_client_CA_list(tls, SSL_load_client_CA_file(options.client_ca->c_str()));
  SSL_CTX_set_verify(tls, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  return context;
}

}  // namespace lowdim::server
