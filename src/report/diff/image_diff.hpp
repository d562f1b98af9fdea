#pragma once

#include <nlohmann/json_fwd.hpp>

#include "store/workspace.hpp"

namespace graft {

/// `before` or `after` is empty where the item is absent.
struct ValueChange {
    std::string name;
    std::string before;
    std::string after;
    /// The web page that compares two commits, if there is one.
    std::string link;
};

struct FileChange {
    std::string path;
    /// The sizes where the file exists. With equal sizes, its content or an attribute differs.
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
    /// GPU architectures are compared only where layers may be read.
    std::vector<ValueChange> architectures;
    /// The largest change comes first.
    std::vector<FileChange> files;
    /// Counts files that look the same, but where an index of format 1 has no checksum to tell.
    std::size_t rewritten = 0;
    /// Without the layers' indexes, only the commits and the config are compared.
    bool has_files = true;
};

struct NamedImage {
    std::string name;
    Image image;

    [[nodiscard]] std::string with_digest() const { return name + "@" + image.digest().str(); }
};

enum class MissingIndexes : std::uint8_t { ReadLayers, LeaveFilesOut };

ImageDiff diff_images(const NamedImage& from, const NamedImage& to, MissingIndexes missing,
                      Workspace& workspace);

void to_json(nlohmann::json& json, const ImageDiff& diff);

}  // namespace graft
