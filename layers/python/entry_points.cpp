#include "layers/python/entry_points.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace {

/// pip's and setuptools' wheels have scripts named for the Python that built them.
void rename_versioned(EntryPoints& scripts, const std::string& name, const Strings& suffixes) {
    if (!scripts.contains(name)) {
        return;
    }
    std::erase_if(scripts, [&](const auto& script) {
        std::string_view suffix = script.first;
        return consume_prefix(suffix, name) && !suffix.empty() &&
               suffix.find_first_not_of("-.0123456789") == std::string_view::npos;
    });
    for (const std::string& suffix : suffixes) {
        scripts[name + suffix] = scripts[name];
    }
}

/// A target goes into Python source, so nothing but names may pass.
bool is_dotted_name(std::string_view text) {
    return std::ranges::all_of(split(text, '.'), [](std::string_view name) {
        const auto allowed = [](char c) {
            return is_alphanumeric(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80;
        };
        return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, allowed);
    });
}

}  // namespace

EntryPoints parse_entry_points(std::string_view text, std::uint64_t minor) {
    EntryPoints scripts;
    bool in_scripts = false;
    for (std::string_view line : split_lines(without_byte_order_mark(text))) {
        line = trim(line);
        if (line.starts_with('[')) {
            in_scripts = line == "[console_scripts]" || line == "[gui_scripts]";
        } else if (in_scripts && !line.empty() && !contains("#;", line.front())) {
            const Cut setting = cut(line, "=");
            scripts[std::string(trim(setting.before))] = trim(cut(setting.after, "[").before);
        }
    }
    rename_versioned(scripts, "pip", {"3", fmt::format("3.{}", minor)});
    rename_versioned(scripts, "easy_install", {fmt::format("-3.{}", minor)});

    return scripts;
}

std::string launcher_script(std::string_view name, std::string_view target,
                            const ImagePath& interpreter) {
    const std::string_view module = trim(cut(target, ":").before);
    const std::string_view object = trim(cut(target, ":").after);
    if (name.empty() || !is_dotted_name(module) || !is_dotted_name(object)) {
        throw Error::bad_input("the entry point '{} = {}' is not NAME = MODULE:FUNCTION", name,
                               target)
            .with_hint("correct it in the project, and build the wheel again");
    }
    return fmt::format(R"({}import sys

from {} import {}

if __name__ == "__main__":
    sys.exit({}())
)",
                       shebang_for(interpreter), module, cut(object, ".").before, object);
}

std::string shebang_for(const ImagePath& interpreter) {
    constexpr std::size_t kLongestPath = 124;  // older kernels read 127 bytes of the line
    const std::string& path = interpreter.str();
    if (path.find_first_of("'\\\r\n") != std::string::npos) {
        throw Error::bad_input("a script cannot name the interpreter {}", path)
            .with_hint("use a path without quotes, backslashes or line breaks");
    }
    if (path.size() <= kLongestPath && path.find_first_of(" \t") == std::string::npos) {
        return fmt::format("#!{}\n", path);
    }
    // The shell runs the second line. To Python, it and the third are just a string.
    return fmt::format("#!/bin/sh\n'''exec' '{}' \"$0\" \"$@\"\n' '''\n", path);
}

}  // namespace graft
