#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/types.hpp"

namespace graft {

/// Options as Docker's flags take them, such as `type=bind,source=/a,ro`. Keys have any case, and
/// an option with a comma in it goes in double quotes.
class OptionList {
public:
    /// Each list of keys has the spellings of one option, with the usual one first.
    using Keys = std::initializer_list<std::string_view>;

    explicit OptionList(std::string_view text, char separator = ',');

    void change_values(const std::function<std::string(const std::string&)>& change);

    /// Removes an option, and returns its last value. Throws if it has none.
    std::optional<std::string> take(Keys keys);
    /// Like `take`, for an option that is true or false. Without a value it is true.
    std::optional<bool> take_switch(Keys keys);
    /// Throws if an option is left that nobody has asked for.
    void require_all_taken() const;

private:
    struct Option {
        std::string key;
        std::optional<std::string> value;
    };

    std::optional<Option> remove(Keys keys);

    std::vector<Option> options_;
    Strings asked_;
};

/// Accepts what Go does, such as "true", "False" and "1".
bool parse_boolean(std::string_view text);

}  // namespace graft
