#include "recipe/keys/keys.hpp"

#include <algorithm>

#include "support/vectors.hpp"

namespace graft {

std::vector<std::string_view> KeySet::names() const {
    return transformed(keys, &Key::name);
}

const Key* KeySet::find(std::string_view name) const {
    const auto found = std::ranges::find(keys, name, &Key::name);
    return found == keys.end() ? nullptr : &*found;
}

Fields KeySet::read_inner(const Value& entry) const {
    const Key* key = find(entry.key());
    const bool is_short =
        key == nullptr || key->inner == nullptr || (key->form != KeyForm::Map && !entry.is_map());
    return is_short ? Fields(entry, {}) : key->inner->read(entry);
}

}  // namespace graft
