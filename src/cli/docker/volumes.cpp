#include "cli/docker/volumes.hpp"

#include "runtime/volume_store.hpp"
#include "store/store.hpp"
#include "support/json.hpp"
#include "support/os/atomic_file.hpp"
#include "support/vectors.hpp"

namespace graft {
namespace {

/// The file is beside the volume's own, so it goes with them.
fs::path labels_file_of(const std::string& volume) {
    return VolumeStore(Store::default_home()).path_of(volume).parent_path() / "labels.json";
}

}  // namespace

void create_volume(const std::string& name, const Annotations& labels) {
    const Store store(Store::default_home());
    const VolumeStore volumes(store.home());
    const bool is_new = !contains(volumes.names(), name);
    volumes.create(name);
    if (is_new && !labels.empty()) {
        replace_file(labels_file_of(name), pretty_json(labels), Durability::Synced);
    }
}

Annotations labels_of_volume(const std::string& name) {
    const fs::path file = labels_file_of(name);
    return decode_json(read_file_if_present(file).value_or("{}"), file.native(), ErrorKind::Damaged,
                       [](const Json& labels) { return labels.get<Annotations>(); });
}

Json describe_volume(const std::string& name) {
    const VolumeStore volumes(Store::default_home());
    volumes.require(name);
    const Annotations labels = labels_of_volume(name);
    return {{"Name", name},
            {"Driver", "local"},
            {"Scope", "local"},
            {"Labels", labels.empty() ? Json() : Json(labels)},
            {"Mountpoint", volumes.path_of(name).native()}};
}

}  // namespace graft
