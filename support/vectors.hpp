#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <string_view>
#include <type_traits>
#include <vector>

// The operations on whole ranges that the standard library gains only in C++23.
namespace graft {

template <typename Range, typename Value, typename Project = std::identity>
    requires(!std::is_convertible_v<const Range&, std::string_view>)
constexpr bool contains(const Range& range, const Value& value, Project project = {}) {
    return std::ranges::find(range, value, project) != std::ranges::end(range);
}

template <typename Item, typename Range>
void append(std::vector<Item>& items, const Range& more) {
    items.insert(items.end(), std::ranges::begin(more), std::ranges::end(more));
}

template <typename Item, typename Range>
std::vector<Item> concatenated(std::vector<Item> items, const Range& more) {
    append(items, more);
    return items;
}

/// Returns a copy of the first item that `project` maps to `value`.
template <typename Item, typename Value, typename Project>
std::optional<Item> find_by(const std::vector<Item>& items, const Value& value, Project project) {
    const auto found = std::ranges::find(items, value, project);
    return found == items.end() ? std::nullopt : std::optional(*found);
}

/// The items are of the type that `make` returns, unless `Item` names another.
template <typename Item = void, typename Range, typename Make>
auto transformed(const Range& range, const Make& make) {
    using Made = std::remove_cvref_t<decltype(std::invoke(make, *std::begin(range)))>;
    std::vector<std::conditional_t<std::is_void_v<Item>, Made, Item>> items;
    items.reserve(std::size(range));
    for (const auto& each : range) {
        items.emplace_back(std::invoke(make, each));
    }
    return items;
}

/// Like `transformed`, but gives each result once.
template <typename Range, typename Make>
auto set_of(const Range& range, const Make& make) {
    const auto items = transformed(range, make);
    return std::set(items.begin(), items.end());
}

template <typename Item, typename Keep>
std::vector<Item> filtered(std::vector<Item> items, const Keep& keep) {
    std::erase_if(items, [&](const Item& item) { return !std::invoke(keep, item); });
    return items;
}

}  // namespace graft
