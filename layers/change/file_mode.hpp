#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace graft {

/// The value of `--chmod`: a mode in octal, or changes such as "u+x,go=rX".
class FileMode {
public:
    static FileMode parse(std::string_view text);

    [[nodiscard]] std::uint32_t applied_to(std::uint32_t mode, bool is_directory) const;
    [[nodiscard]] const std::optional<std::uint32_t>& number() const { return number_; }
    [[nodiscard]] const std::string& str() const { return text_; }

private:
    struct Change {
        /// The bits of those whom the change is for.
        std::uint32_t whose = 0;
        /// One of "+-=".
        char operation = '+';
        std::string rights;
    };

    std::string text_;
    std::optional<std::uint32_t> number_;
    std::vector<Change> changes_;
};

std::uint32_t parse_octal_mode(std::string_view text);

}  // namespace graft
