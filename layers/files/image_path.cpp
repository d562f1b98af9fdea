#include "layers/files/image_path.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/json.hpp"
#include "support/limits.hpp"
#include "support/text/strings.hpp"

namespace graft {

ImagePath ImagePath::parse(std::string_view text) {
    if (!text.starts_with('/')) {
        throw Error::bad_input("'{}' is not an absolute path", text)
            .with_hint("a path in the image starts with /");
    }
    return ImagePath() / text.substr(std::min(text.find_first_not_of('/'), text.size()));
}

ImagePath ImagePath::operator/(std::string_view relative) const {
    constexpr std::size_t kMaxPath = 4095;
    constexpr std::size_t kMaxName = 255;
    const auto refuse = [&](std::string_view problem) {
        throw Error::bad_input("the path '{}' {}", relative.substr(0, kMaxName), problem)
            .with_hint("correct the path, or the archive that holds it");
    };
    ImagePath path = *this;
    for (const std::string_view name : split(relative, '/')) {
        if (relative.starts_with('/') || (name == ".." && path == *this)) {
            refuse("leaves its destination" + (is_root() ? "" : " " + text_));
        }
        path.descend(name);
        if (name.size() > kMaxName || path.text_.size() > kMaxPath || contains(name, '\0')) {
            refuse("is too long for Linux, or holds a NUL byte");
        }
    }
    // Trees are walked by recursion, and each level of one may hold a descriptor.
    constexpr std::size_t kMaxDepth = 256;
    if (path.text_.size() > 2 * kMaxDepth) {
        require_count_within(path.parts().size(), kMaxDepth, "levels of directories");
    }
    return path;
}

ImagePath ImagePath::navigate(std::string_view path) const {
    ImagePath reached = path.starts_with('/') ? ImagePath() : *this;
    for (const std::string_view name : split(path, '/')) {
        reached.descend(name);
    }
    return reached;
}

void ImagePath::descend(std::string_view name) {
    if (name == "..") {
        text_.resize(std::max<std::size_t>(1, text_.rfind('/')));
    } else if (!name.empty() && name != ".") {
        text_.append(is_root() ? "" : "/").append(name);
    }
}

std::string ImagePath::relative_to(const ImagePath& directory) const {
    const auto from = directory.parts();
    const auto to = parts();
    const auto [from_rest, to_rest] = std::ranges::mismatch(from, to);
    std::vector<std::string_view> route(static_cast<std::size_t>(from.end() - from_rest), "..");
    route.insert(route.end(), to_rest, to.end());
    return join(route, "/");
}

std::string_view ImagePath::name() const {
    return cut_last(text_, "/").after;
}

std::vector<std::string_view> ImagePath::parts() const {
    return is_root() ? std::vector<std::string_view>() : split(relative(), '/');
}

ImagePath ImagePath::parent() const {
    return navigate("..");
}

bool ImagePath::is_below(const ImagePath& directory) const {
    const std::size_t length = directory.text_.size();
    return text_.size() > length && text_.starts_with(directory.text_) &&
           (directory.is_root() || text_[length] == '/');
}

void from_json(const Json& json, ImagePath& path) {
    path = ImagePath::parse(json.get<std::string>());
}

void to_json(Json& json, const ImagePath& path) {
    json = path.str();
}

}  // namespace graft
