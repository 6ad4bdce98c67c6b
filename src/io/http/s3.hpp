#pragma once

#include <map>
#include <memory>
#include <optional>
#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "io/http/client.hpp"
#include "io/http/s3_settings.hpp"

namespace ttbulk::io {

struct S3Call {
  std::string method = "GET";
  S3Path path;
  // A map, because SigV4 wants the parameters in order and libcurl 7 does not sort them.
  std::map<std::string, std::string> query;
  std::vector<std::string> headers;
  std::optional<std::string_view> body;
};

// S3 understood the request, and said no.
class S3Refusal : public Broken {
 public:
  S3Refusal(const std::string& reason, long status, bool may_pass)
      : Broken(reason, may_pass), status_(status) {}
  [[nodiscard]] long status() const { return status_; }

 private:
  long status_;
};

// Signs and sends, to the bucket's own region. Any answer but a success is Broken. The settings are
// read for each call, so that a long job picks up renewed keys.
[[nodiscard]] std::unique_ptr<Exchange> call_s3(const Client& client, const S3Call& call);

// The answer's body, whose first child is the element `root`.
[[nodiscard]] pugi::xml_document ask_s3(const Client& client, const S3Call& call,
                                        std::string_view root);

}  // namespace ttbulk::io
