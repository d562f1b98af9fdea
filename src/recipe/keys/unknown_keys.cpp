#include "recipe/keys/unknown_keys.hpp"

#include <fmt/core.h>

#include <array>
#include <string>
#include <vector>

#include "recipe/keys/keys.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// Says where a key belongs that is right, but one level too high.
std::string hint_for_unknown(const std::string& name, const KeySet& set, const Fields& beside) {
    if (&set == &keys::kRecipe && is_one_of(name, {"from", "FROM", "image"})) {
        return "the image to start from goes under 'base'";
    }
    if (&set == &keys::kRecipe && name == "env") {
        return "the image's variables go under 'config', as in 'config: {env: {NAME: VALUE}}', and those of checks under 'container'";
    }
    for (const Key& key : set.keys) {
        const bool is_at_hand = &set == &keys::kRecipe
                                    ? key.form == KeyForm::Map
                                    : &set == &keys::kStep && beside.find(key.name);
        if (is_at_hand && key.inner != nullptr && key.inner->find(name) != nullptr) {
            return fmt::format("it goes inside '{0}', as in '{0}: {{{1}: ...}}'", key.name, name);
        }
    }
    return suggest(name, set.names());
}

void search_value(const Value& value, const Key& key, Mistakes& mistakes);

/// A value of the wrong form is left to the parsers, which can say more about it.
void search_map(const Value& map, const KeySet& set, Mistakes& mistakes) {
    if (!map.is_map()) {
        return;
    }
    mistakes.attempt(map, [&] {
        const Fields fields = map.any_fields();
        const KeySet& own = &set == &keys::kStep && fields.find("run") ? keys::kRunStep : set;
        for (const Value& entry : fields.all()) {
            if (const Key* key = own.find(entry.key())) {
                search_value(entry, *key, mistakes);
            } else {
                mistakes.add(entry, entry.error("unknown key '{}' in '{}'", entry.key(), map.key())
                                        .with_hint(hint_for_unknown(entry.key(), own, fields)));
            }
        }
    });
}

void search_value(const Value& value, const Key& key, Mistakes& mistakes) {
    using enum KeyForm;
    std::vector<Value> maps{value};
    if (key.form == NamedMaps) {
        maps = value.is_map() ? value.entries() : std::vector<Value>();
    } else if (contains(std::array{Maps, TextsOrMaps, CommandsOrMaps, Steps, MapsOrFile},
                        key.form)) {
        maps = value.items();
    }
    const KeySet* set = key.form == MapsOrFile && value.is_map() ? &keys::kKnownBadFile : key.inner;
    for (const Value& map : set == nullptr ? std::vector<Value>() : maps) {
        search_map(map, *set, mistakes);
    }
}

}  // namespace

void find_unknown_keys(const Value& recipe, Mistakes& mistakes) {
    search_map(recipe, keys::kRecipe, mistakes);
}

}  // namespace graft
