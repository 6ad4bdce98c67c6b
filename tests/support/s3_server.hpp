#pragma once

#include <optional>
#include <string>

#include "support/process.hpp"
#include "support/socket.hpp"
#include "support/temp_dir.hpp"

namespace ttbulk::test {

// Variables that hide this machine's proxies, authorities and AWS settings, and send S3 requests to
// `endpoint`, unsigned. Those put before them win.
[[nodiscard]] Strings remote_environment(const std::string& endpoint);

// Whether minio and curl are on PATH; if not, says that their tests are skipped.
[[nodiscard]] bool have_s3();

// A real minio, with one empty, private bucket.
class S3Server {
 public:
  static constexpr const char* bucket = "data";
  static constexpr const char* key_id = "tester";
  static constexpr const char* secret = "s3cret/key+word";
  static constexpr const char* region = "eu-west-1";

  S3Server();

  // "http://127.0.0.1:PORT"
  [[nodiscard]] std::string endpoint() const { return "http://" + port_.address(); }
  // What lets ttbulk in.
  [[nodiscard]] Strings environment() const;

  // Each returns the object's s3:// URL.
  std::string put_file(const std::string& key,
                       const std::string& path) const;  // NOLINT(modernize-use-nodiscard)
  std::string put(const std::string& key,
                  std::string_view bytes) const;  // NOLINT(modernize-use-nodiscard)
  [[nodiscard]] std::string get(const std::string& key) const;

  // A signed request by curl for `target`, which follows the endpoint. Throws unless it succeeds.
  std::string request(const std::string& target, const Strings& flags = {},
                      const std::string& service = "s3") const;  // NOLINT(modernize-use-nodiscard)

 private:
  TempDir directory_;
  Port port_;
  std::optional<Process> process_;
};

}  // namespace ttbulk::test
