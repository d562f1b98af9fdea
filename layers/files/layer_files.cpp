#include "layers/files/layer_files.hpp"

namespace graft {

void LayerFiles::for_each_file_time(const std::function<void(UnixTime)>& visit) const {
    for (std::vector<NodeId> directories{root()}; !directories.empty();) {
        const NodeId directory = directories.back();
        directories.pop_back();
        for (const std::string& name : names(directory)) {
            const NodeId node = child(directory, name).value_or(0);
            if (const Entry found = entry(node); found.is_directory()) {
                directories.push_back(node);
            } else if (found.type == EntryType::File) {
                visit(found.mtime);
            }
        }
    }
}

}  // namespace graft
