#pragma once

#include <nlohmann/json_fwd.hpp>

#include "layers/files/image_path.hpp"
#include "support/types.hpp"

namespace graft {

/// Something that keeps a file of an image from working.
struct AuditFinding {
    enum class Kind : std::uint8_t {
        Architecture,
        KernelFiles,
        Compiler,
        MissingLibrary,
        MissingVersion,
        MissingSymbol,
        CudaBuild,
        SecondRuntime,
        Unreadable,
    };

    Kind kind = Kind::Unreadable;
    ImagePath path;
    /// The architectures, libraries, versions or symbols that are missing.
    Strings lacks;
    /// What the file has instead, or all that there is to say if it lacks nothing.
    std::string remark;
    /// A warning is about what may well be meant so, and fails nothing.
    bool is_warning = false;
    /// The package and the line of the image's history that brought the file, if they are known.
    std::string package;
    std::string step;

    [[nodiscard]] std::string_view kind_name() const;
    [[nodiscard]] std::string detail() const;
    /// The path, the package and the detail, on one line.
    [[nodiscard]] std::string str() const;
};

using AuditFindings = std::vector<AuditFinding>;

void to_json(nlohmann::json& json, const AuditFinding& finding);

}  // namespace graft
