#pragma once

#include <algorithm>
#include <concepts>
#include <span>

#include "support/json.hpp"

// A single list of fields both writes a struct as JSON and reads it back:
//
//     void for_each_field(Is<Pin> auto& pin, const auto& visit) {
//         visit("url", pin.url);
//         visit.if_set("digest", pin.digest);
//         visit("kind", Named(pin.kind, kPinKinds));
//     }
//
// The function must be in the namespace `graft`, and come before the lists of the structs that hold
// its struct. A header that offers the conversion declares `to_json` and `from_json`, and the
// source defines them with `GRAFT_JSON_BY_FIELDS`, or with `write_fields` and `read_fields`.
namespace graft {

/// `Type`, const or not.
template <typename Actual, typename Type>
concept Is = std::same_as<std::remove_const_t<Actual>, Type>;

/// An enum's field, to be spelled by the name at its value's position.
template <typename Enum>
class Named {
public:
    Named(Enum& value, std::span<const std::string_view> names) : value_(&value), names_(names) {}

    friend void to_json(Json& json, const Named& field) {
        json = field.names_[static_cast<std::size_t>(*field.value_)];
    }
    friend void from_json(const Json& json, Named& field) {
        const auto found = std::ranges::find(field.names_, json.get<std::string>());
        if (found == field.names_.end()) {
            throw Json::other_error::create(0, json.dump() + " is no known value", &json);
        }
        *field.value_ = static_cast<Enum>(found - field.names_.begin());
    }

private:
    Enum* value_;
    std::span<const std::string_view> names_;
};

class FieldWriter {
public:
    explicit FieldWriter(Json& object) : object_(&object) {}

    void operator()(const char* key, const auto& field) const { (*object_)[key] = field; }
    /// Leaves the key out while its field has the type's default value.
    template <typename Field>
    void if_set(const char* key, const Field& field) const {
        if (Json value = field; value != Json(Field{})) {
            (*object_)[key] = std::move(value);
        }
    }
    /// Always writes the key, which a document from an earlier release or another tool may lack.
    void added(const char* key, const auto& field) const { (*this)(key, field); }

private:
    Json* object_;
};

class FieldReader {
public:
    explicit FieldReader(const Json& object) : object_(&object) {}

    void operator()(const char* key, auto&& field) const { object_->at(key).get_to(field); }
    void if_set(const char* key, auto&& field) const {
        if (const Json& value = member(*object_, key); !value.is_null()) {
            value.get_to(field);
        }
    }
    void added(const char* key, auto&& field) const { if_set(key, field); }

private:
    const Json* object_;
};

/// Adds the fields to any members that `json` has.
void write_fields(Json& json, const auto& value) {
    json = json.is_null() ? Json::object() : std::move(json);
    for_each_field(value, FieldWriter(json));
}

void read_fields(const Json& json, auto& value) {
    for_each_field(value, FieldReader(json));
}

template <typename Struct>
concept HasFields = requires(Struct& value, FieldReader reader) { for_each_field(value, reader); };

void to_json(Json& json, const HasFields auto& value) {
    write_fields(json, value);
}

void from_json(const Json& json, HasFields auto& value) {
    read_fields(json, value);
}

}  // namespace graft

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define GRAFT_JSON_BY_FIELDS(Type)                  \
    void from_json(const Json& json, Type& value) { \
        read_fields(json, value);                   \
    }                                               \
    void to_json(Json& json, const Type& value) {   \
        write_fields(json, value);                  \
    }
// NOLINTEND(bugprone-macro-parentheses)
