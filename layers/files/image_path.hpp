#pragma once

#include <nlohmann/json_fwd.hpp>

#include <compare>
#include <string>
#include <string_view>
#include <vector>

namespace graft {

/// An absolute path inside an image, with no empty, "." or ".." part. It is a type of its own so
/// that it can never be handed to the host's file system by mistake.
class ImagePath {
public:
    /// The default path is the root.
    ImagePath() = default;
    /// Throws unless `text` is absolute and stays inside the image.
    static ImagePath parse(std::string_view text);

    /// Appends a path. Throws if `relative` is absolute or climbs out of this directory.
    [[nodiscard]] ImagePath operator/(std::string_view relative) const;
    /// Goes where `path` leads from this directory, by its text alone. ".." stops at the root.
    [[nodiscard]] ImagePath navigate(std::string_view path) const;

    [[nodiscard]] const std::string& str() const { return text_; }
    /// Returns the path without its leading slash.
    [[nodiscard]] std::string_view relative() const { return std::string_view(text_).substr(1); }
    /// The path from `directory` to here, with ".." where it is needed.
    [[nodiscard]] std::string relative_to(const ImagePath& directory) const;
    [[nodiscard]] std::string_view name() const;
    [[nodiscard]] std::vector<std::string_view> parts() const;
    [[nodiscard]] ImagePath parent() const;
    [[nodiscard]] bool is_root() const { return text_.size() == 1; }
    [[nodiscard]] bool is_below(const ImagePath& directory) const;

    auto operator<=>(const ImagePath&) const = default;

private:
    void descend(std::string_view name);

    std::string text_ = "/";
};

void from_json(const nlohmann::json& json, ImagePath& path);
void to_json(nlohmann::json& json, const ImagePath& path);

}  // namespace graft
