#include "fuzz/harness.hpp"
#include "io/http/xml.hpp"

namespace ttbulk::fuzz {

void run(Case input) {
  const std::string_view listing = input.rest();
  const char* end_of_last = listing.data();
  for (const std::string_view object : io::xml_elements(listing, "Contents")) {
    require(object.data() > end_of_last && object.end() <= listing.end(),
            "elements follow each other in the document");
    end_of_last = object.end();
    require(io::xml_text(object, "Key").size() <= object.size(), "a key is part of its element");
  }
  require(io::xml_text("<Key>" + io::xml_escaped(listing) + "</Key>", "Key") == listing,
          "escaped text reads back");
}

}  // namespace ttbulk::fuzz
