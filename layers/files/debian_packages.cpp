#include "layers/files/debian_packages.hpp"

#include <algorithm>

#include "layers/files/metadata.hpp"
#include "support/text/strings.hpp"

namespace graft {

std::vector<DebianPackage> debian_packages(const MergedView& files) {
    const std::string status = files.read(ImagePath::parse("/var/lib/dpkg/status")).value_or("");
    std::vector<DebianPackage> packages;
    for (std::string_view rest = trim(status); !rest.empty();
         rest = trim(cut(rest, "\n\n").after)) {
        const Metadata stanza = Metadata::parse(cut(rest, "\n\n").before);
        if (stanza.get("Status").ends_with(" installed")) {
            packages.push_back({.name = stanza.get("Package"),
                                .version = stanza.get("Version"),
                                .architecture = stanza.get("Architecture"),
                                .source = std::string(cut(stanza.get("Source"), " ").before)});
        }
    }
    return packages;
}

std::string debian_package_version(const MergedView& files, std::string_view name) {
    return find_by(debian_packages(files), name, &DebianPackage::name)
        .value_or(DebianPackage())
        .version;
}

}  // namespace graft
