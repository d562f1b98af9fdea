#include "lazy/server_plan.hpp"

#include "support/json_fields.hpp"

namespace graft {

void for_each_field(Is<TreeFormat> auto& format, const auto& visit) {
    visit("id_mapping", format.id_mapping);
    visit("opaque_xattr", format.opaque_xattr);
    visit("id_limit", format.id_limit);
    visit("has_devices", format.has_devices);
}

void for_each_field(Is<PlannedLayer> auto& layer, const auto& visit) {
    visit("blob", layer.blob);
    visit("diff_id", layer.diff_id);
    visit("home", layer.home);
    visit("sharer", layer.sharer);
    visit("is_served", layer.is_served);
}

void for_each_field(Is<ServerPlan> auto& plan, const auto& visit) {
    visit("format", plan.format);
    visit("layers", plan.layers);
    visit("profile", plan.serving.profile);
    visit("quiet_seconds_before_filling", plan.serving.quiet_seconds_before_filling);
}

PlannedLayer PlannedLayer::of(const Layer& layer, const std::optional<LazySource>& source) {
    // The slash keeps a colon in a layout's name from being read as a tag.
    const bool is_layout = std::holds_alternative<InLayout>(layer.home->place());
    return {.blob = layer.blob,
            .diff_id = layer.diff_id,
            .home = layer.home->name() + (is_layout ? "/" : ""),
            .sharer = source && source->sharer ? source->sharer->name() : "",
            .is_served = source.has_value()};
}

LazySource PlannedLayer::open(Workspace& workspace) const {
    const auto open_place = [&](const std::string& name) {
        return workspace.open(Location::parse(name).place);
    };
    return {.layer = {.blob = blob, .diff_id = diff_id, .home = open_place(home)},
            .sharer = sharer.empty() ? nullptr : open_place(sharer)};
}

void ServerPlan::save(const fs::path& file) const {
    replace_file(file, compact_json(*this), Durability::Cache);
}

ServerPlan ServerPlan::load(const fs::path& file) {
    return decode_json(read_file(file), file.native(), ErrorKind::Damaged,
                       [](const Json& json) { return json.get<ServerPlan>(); });
}

}  // namespace graft
