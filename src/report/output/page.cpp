#include "report/output/page.hpp"

#include <algorithm>

#include "registry/location.hpp"
#include "support/json.hpp"
#include "support/os/file.hpp"
#include "support/secrets/secret_text.hpp"
#include "support/text/strings.hpp"
#include "upstream/git/commit_log.hpp"

namespace graft {
namespace {

void drop_empty_columns(Section& section) {
    for (auto column = std::ssize(section.header); column-- > 0;) {
        const auto is_empty = [&](const TextRow& row) { return row.begin()[column].text.empty(); };
        if (std::ranges::all_of(section.rows, is_empty)) {
            section.header.erase(section.header.begin() + column);
            for (TextRow& row : section.rows) {
                row.erase(row.begin() + column);
            }
        }
    }
}

std::string registry_page_of(const Location& image) {
    const auto* remote = std::get_if<InRegistry>(&image.place);
    if (remote == nullptr) {
        return "";
    }
    const auto& [registry, path] = remote->name;
    if (registry == kDockerHub) {
        return fmt::format("https://hub.docker.com/r/{}/tags", path);
    }
    if (registry == "quay.io" && image.selector.digest) {
        return fmt::format("https://quay.io/repository/{}/manifest/{}", path,
                           image.selector.digest->str());
    }
    return registry == "ghcr.io" ? "https://ghcr.io/" + path : "";
}

std::string without_colours(std::string_view word) {
    const auto is_of_a_name = [](char c) { return is_alphanumeric(c) || c == '_' || c == '-'; };
    std::string shown;
    for (std::string_view rest = word; !rest.empty();) {
        const Cut parts = cut(rest, "\x1b[");
        // An escape in the middle of a secret hid it from the log's masking, so it must not be
        // joined.
        if (!shown.empty() && is_of_a_name(shown.back()) && !parts.before.empty() &&
            is_of_a_name(parts.before.front())) {
            return std::string(kMask);
        }
        shown += parts.before;
        const auto* last = std::ranges::find_if(parts.after, is_letter);
        rest = last == parts.after.end() ? "" : std::string_view(last + 1, parts.after.end());
    }
    return shown;
}

/// Keeps what a terminal would be left showing: a progress bar's last state, and no colours.
std::string as_last_shown(std::string_view line) {
    const Cut redrawn = cut_last(line, "\r");
    return join(transformed(split(redrawn.found ? redrawn.after : line, ' '), without_colours),
                " ");
}

}  // namespace

std::vector<Section> without_empty(std::vector<Section> sections) {
    std::erase_if(sections, [](const Section& section) { return section.rows.empty(); });
    std::ranges::for_each(sections, drop_empty_columns);
    return sections;
}

Facts without_empty(Facts facts) {
    std::erase_if(facts, [](const auto& fact) { return fact.second.text.empty(); });
    return facts;
}

std::string brief_cell(std::string_view text) {
    constexpr std::size_t kLongest = 300;
    std::size_t end = std::min(text.size(), kLongest);
    while (end < text.size() && end > 0 &&
           (static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80) {
        --end;  // not inside a character
    }
    std::string line(text.substr(0, end));
    std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
    return end < text.size() ? line + " ..." : line;
}

Text linked_commit(const std::string& shown, const std::string& commit,
                   const std::string& repository) {
    return {shown, is_commit_id(commit) ? web_page_of(repository, "commit/" + commit) : ""};
}

Text linked_image(const std::string& image) {
    try {
        // A result names a local image plainly, and a registry's with its host.
        const bool names_a_host = contains(cut(image, "/").before, '.');
        return {image, names_a_host ? registry_page_of(Location::parse(image)) : ""};
    } catch (const Error&) {
        return image;  // it is only a label that another tool gave
    }
}

std::string tail_of_log(const fs::path& log) {
    constexpr std::size_t kMostLines = 12;
    constexpr std::size_t kMostBytes = 16 * kKiB;
    std::string end;
    try {
        const InputFile file(log);
        end = file.read_at(file.size() - std::min(file.size(), kMostBytes), kMostBytes);
    } catch (const Error&) {
        return "";
    }
    end = parse_json(compact_json(end));  // which replaces the bytes that are no UTF-8
    end.erase(end.find_last_not_of(" \r\n") + 1);
    const auto lines = split_lines(end);
    return join(transformed(std::span(lines).last(std::min(lines.size(), kMostLines)),
                            [](std::string_view line) { return brief_cell(as_last_shown(line)); }),
                "\n");
}

}  // namespace graft
