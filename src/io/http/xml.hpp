#pragma once

#include <string>
#include <string_view>
#include <vector>

// As much XML as S3 speaks: the elements of interest have no attributes and never nest in their
// like.
namespace ttbulk::io {

// What is inside each element of that name, still escaped.
[[nodiscard]] std::vector<std::string_view> xml_elements(std::string_view xml,
                                                         std::string_view name);

// The text of the first; empty if there is none.
[[nodiscard]] std::string xml_text(std::string_view xml, std::string_view name);

[[nodiscard]] std::string xml_escaped(std::string_view text);

}  // namespace ttbulk::io
