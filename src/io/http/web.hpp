#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/http/client.hpp"

// http:// and https:// inputs.
namespace ttbulk::io {

// Throws base::UsageError, with a message that holds no secret.
void check_web_input(const std::string& url, const RemoteOptions& remote);

// GET, with `headers` and through redirects. The URL's login and the user's headers go only to the
// URL's own scheme, host and port. Any answer but the object or a part of it is Broken.
[[nodiscard]] std::unique_ptr<Exchange> get_from_web(const Client& client, const std::string& url,
                                                     const std::vector<std::string>& headers);

}  // namespace ttbulk::io
