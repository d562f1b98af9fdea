#include "layers/files/metadata.hpp"

#include "support/text/strings.hpp"

namespace graft {

Metadata Metadata::parse(std::string_view text) {
    Metadata metadata;
    for (const std::string_view line : split_lines(without_byte_order_mark(text))) {
        if (line.empty()) {
            break;  // the description follows
        }
        if (!contains(" \t", line.front())) {
            const Cut field = cut(line, ":");
            metadata.fields_.emplace_back(to_lower(field.before), trim(field.after));
        } else if (!metadata.fields_.empty()) {
            metadata.fields_.back().second.append(" ").append(trim(line));
        }
    }
    return metadata;
}

std::string Metadata::get(std::string_view name) const {
    const auto values = all(name);
    return values.empty() ? "" : values.front();
}

Strings Metadata::all(std::string_view name) const {
    const std::string wanted = to_lower(name);
    Strings values;
    for (const auto& [key, value] : fields_) {
        if (key == wanted) {
            values.push_back(value);
        }
    }
    return values;
}

}  // namespace graft
