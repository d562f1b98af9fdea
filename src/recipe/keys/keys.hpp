#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "support/text/value.hpp"

// Every key that a recipe may have. The parsers, the search for unknown keys and the JSON Schema
// all read these tables, so they cannot disagree.
namespace graft {

/// What a key's value may look like. Wherever a list is expected, a single item will do.
enum class KeyForm : std::uint8_t {
    Text,
    Flag,
    Number,
    Choice,
    Texts,
    Words,    ///< Texts, of which any may be `{split: TEXT}`.
    Command,  ///< Shell text, or words.
    Env,
    TextMap,  ///< Any names, each with a text.
    Filter,   ///< Any names, each with words.
    Filters,
    TextOrRows,  ///< A row is a `TextMap`.
    // In each of the following, a map has the keys of `Key::inner`.
    Map,
    TextOrMap,
    TextsOrMap,
    RowsOrMap,
    Maps,
    TextsOrMaps,
    CommandsOrMaps,
    NamedMaps,   ///< Any names, each with a map.
    Steps,       ///< Maps, of which those with `run` have `keys::kRunStep` instead.
    MapsOrFile,  ///< A list of maps, or one map of `keys::kKnownBadFile`.
};

struct KeySet;

struct Key {
    constexpr Key(std::string_view key, KeyForm value, std::string_view meaning)
        : name(key), form(value), description(meaning) {}
    constexpr Key(std::string_view key, KeyForm value, const KeySet& keys, std::string_view meaning)
        : name(key), form(value), description(meaning), inner(&keys) {}
    constexpr Key(std::string_view key, std::string_view words, std::string_view meaning)
        : name(key), form(KeyForm::Choice), description(meaning), choices(words) {}

    std::string_view name;
    KeyForm form;
    /// One sentence, in Markdown.
    std::string_view description;
    const KeySet* inner = nullptr;
    /// The words are separated by spaces.
    std::string_view choices;
};

/// The keys of one kind of map.
struct KeySet {
    /// The schema and the reference call the set by this.
    std::string_view title;
    std::span<const Key> keys;
    /// The names are separated by spaces.
    std::string_view required;

    [[nodiscard]] std::vector<std::string_view> names() const;
    /// Returns null if the set has no such key.
    [[nodiscard]] const Key* find(std::string_view name) const;
    /// Reads a map, and refuses any key that is not in the set.
    [[nodiscard]] Fields read(const Value& map) const { return map.fields(names()); }
    /// Reads the value of one of the set's keys. A short form, such as text, has no fields.
    [[nodiscard]] Fields read_inner(const Value& entry) const;
};

namespace keys {

extern const KeySet kRecipe;
extern const KeySet kDockerfile;
extern const KeySet kPublish;
extern const KeySet kTag;
extern const KeySet kSplit;

/// The kinds of input and of step are the `inner` sets of these.
extern const KeySet kInput;
extern const KeySet kStep;
extern const KeySet kFallback;
extern const KeySet kRunStep;
extern const KeySet kConfig;

extern const KeySet kContainer;
extern const KeySet kMount;
extern const KeySet kCheck;
extern const KeySet kCommand;
extern const KeySet kProfile;
extern const KeySet kMetric;
extern const KeySet kSmoke;
extern const KeySet kFloors;
extern const KeySet kAudit;
extern const KeySet kMatrix;
extern const KeySet kOverride;
extern const KeySet kScenario;
extern const KeySet kKnownBad;
extern const KeySet kKnownBadFile;

}  // namespace keys
}  // namespace graft
