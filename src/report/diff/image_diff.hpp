#pragma once

#include <nlohmann/json_fwd.hpp>

#include "store/workspace.hpp"

namespace graft {

/// Either side is empty where the thing is absent.
struct ValueChange {
    std::string name;
    std::string before;
    std::string after;
    /// For commits of one repository on the web: the page that compares them.
    std::string link;
};

struct FileChange {
    std::string path;
    /// Sizes, where it exists. If they are equal, it is a link, owner or mode that differs.
    std::optional<std::uint64_t> before;
    std::optional<std::uint64_t> after;

    [[nodiscard]] std::int64_t growth() const {
        return static_cast<std::int64_t>(after.value_or(0) - before.value_or(0));
    }
};

struct ImageDiff {
    std::string from;
    std::string to;
    std::vector<ValueChange> commits;
    std::vector<ValueChange> python;
    std::vector<ValueChange> debian;
    std::vector<ValueChange> config;
    /// The largest change first.
    std::vector<FileChange> files;
    /// Files of another layer with the same size. An index has no hashes, so they may or may not
    /// differ.
    std::size_t rewritten = 0;
    /// If not, there are only commits and config.
    bool has_files = true;
};

struct NamedImage {
    std::string name;
    Image image;
};

enum class MissingIndexes : std::uint8_t { ReadLayers, LeaveFilesOut };

ImageDiff diff_images(const NamedImage& from, const NamedImage& to, MissingIndexes missing,
                      Workspace& workspace);

void to_json(nlohmann::json& json, const ImageDiff& diff);

}  // namespace graft
