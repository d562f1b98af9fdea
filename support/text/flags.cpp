#include "support/text/flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "support/error.hpp"
#include "support/text/strings.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

class Parser {
public:
    Parser(std::span<const std::string> words, const std::vector<Flag>& flags)
        : words_(words), flags_(&flags) {}

    Operands parse(FlagsEnd end) {
        Operands operands;
        while (!words_.empty() && (end == FlagsEnd::AtDoubleDash || operands.words.empty())) {
            std::string_view word = take();
            if (word == "--") {
                if (end == FlagsEnd::AtFirstOperand && !words_.empty()) {
                    operands.words.push_back(take());
                }
                break;
            }
            if (consume_prefix(word, "--")) {
                const Cut parts = cut(word, "=");
                apply(named(parts.before), parts.found ? std::optional(parts.after) : std::nullopt);
            } else if (word.size() > 1 && consume_prefix(word, "-")) {
                apply_letters(word);
            } else {
                operands.words.emplace_back(word);
            }
        }
        operands.rest.assign(words_.begin(), words_.end());
        return operands;
    }

private:
    const std::string& take() { return std::exchange(words_, words_.subspan(1)).front(); }

    [[nodiscard]] UnknownFlag unknown(std::string spelling, std::string_view name) const {
        const auto names = transformed<std::string_view>(*flags_, &Flag::name);
        return {std::move(spelling),
                name.empty() ? "use one of: --" + join(names, ", --") : suggest(name, names)};
    }

    [[nodiscard]] const Flag& named(std::string_view name) const {
        const auto found = std::ranges::find(*flags_, name, &Flag::name);
        if (found == flags_->end()) {
            throw unknown(fmt::format("--{}", name), name);
        }
        return *found;
    }

    void apply_letters(std::string_view letters) {
        while (!letters.empty()) {
            const auto flag = std::ranges::find(*flags_, letters.front(), &Flag::letter);
            if (flag == flags_->end()) {
                throw unknown(fmt::format("-{}", letters.front()), "");
            }
            letters.remove_prefix(1);
            const bool has_value =
                consume_prefix(letters, "=") || (!flag->value.empty() && !letters.empty());
            apply(*flag, has_value ? std::optional(std::exchange(letters, {})) : std::nullopt);
        }
    }

    void apply(const Flag& flag, std::optional<std::string_view> value) {
        const auto is_optional = [&](std::string_view text) {
            return contains(flag.optional_values, text);
        };
        if (!value && !words_.empty() && (!flag.value.empty() || is_optional(words_.front()))) {
            value = take();
        }
        const std::string text(value.value_or("true"));
        in_context(fmt::format("--{}", flag.name), [&] {
            if (!flag.value.empty() && !value) {
                throw Error::bad_input("it needs a value, {}", flag.value);
            }
            if (flag.value.empty() && text != "true" && text != "false" && !is_optional(text)) {
                throw Error::bad_input("it cannot be '{}'", text);
            }
            flag.apply(text);
        });
    }

    std::span<const std::string> words_;
    const std::vector<Flag>* flags_;
};

}  // namespace

UnknownFlag::UnknownFlag(std::string spelling, std::string hint)
    : Error(ErrorKind::BadInput,
            fmt::format("the flag '{}' is unknown, or graft cannot honour it", spelling),
            std::move(hint)),
      spelling_(std::move(spelling)) {}

Operands parse_flags(std::span<const std::string> words, const std::vector<Flag>& flags,
                     FlagsEnd end) {
    return Parser(words, flags).parse(end);
}

}  // namespace graft
