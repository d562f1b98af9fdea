#include "support/template/template.hpp"

#include <optional>
#include <span>

#include "support/template/functions.hpp"
#include "support/template/syntax.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace templates {
namespace {

Json field_of(const Json& value, const std::string& name, bool is_label) {
    if (value.contains(name)) {
        return value.at(name);
    }
    if (is_label) {
        return Json::value_t::discarded;
    }
    if (name == "ID" && value.contains("Id")) {  // Go's name for what Docker's JSON calls Id
        return value.at("Id");
    }
    Strings known;
    for (const auto& item : value.items()) {
        known.push_back(item.key());
    }
    throw Error::bad_input("graft has no field '{}' there", name)
        .with_hint(value.is_object() ? suggest(name, {known.begin(), known.end()}) : "");
}

/// JSON has one null, where Go prints a nil map and a nil list differently.
bool ends_in_a_map(const Pipeline& pipeline) {
    const Strings& fields = pipeline.calls.back().back().fields;
    return !fields.empty() && is_one_of(fields.back(), {"Labels", "ExposedPorts", "Volumes"});
}

class Renderer {
public:
    Renderer(const Json& data, const Template::LabelLookup& label)
        : label_(&label), variables_{{".", data}, {"$", data}} {}

    /// Returns the `break` or `continue` that cut the nodes short, if any did.
    std::optional<Node::Kind> render(const std::vector<Node>& nodes) {
        for (const Node& node : nodes) {
            if (node.kind == Node::Kind::Break || node.kind == Node::Kind::Continue) {
                return node.kind;
            }
            if (node.kind == Node::Kind::Text) {
                text_ += node.text;
            } else if (node.kind == Node::Kind::Print) {
                print(node.pipeline);
            } else if (const auto jump = render_block(node)) {
                return jump;
            }
        }
        return std::nullopt;
    }

    std::string take() { return std::move(text_); }

private:
    void print(const Pipeline& pipeline) {
        const Json value = evaluate(pipeline);
        if (pipeline.variables.empty()) {
            text_ += text_of(value.is_null() && ends_in_a_map(pipeline) ? Json::object() : value);
        }
        bind(pipeline, {}, value);
    }

    std::optional<Node::Kind> render_block(const Node& node) {
        const Json value = evaluate(node.pipeline);
        if (!is_true(value)) {
            return render_branch(node, false, {}, value);
        }
        if (node.kind != Node::Kind::Range) {
            return render_branch(node, true, {}, value);
        }
        if (!value.is_structured()) {
            throw Error::bad_input("'range' cannot go over {}", compact_json(value));
        }
        for (std::size_t position = 0; const auto& item : value.items()) {
            const Json key = value.is_object() ? Json(item.key()) : Json(position++);
            if (render_branch(node, true, key, item.value()) == Node::Kind::Break) {
                break;
            }
        }
        return std::nullopt;
    }

    /// The variables that a branch declares end with it.
    std::optional<Node::Kind> render_branch(const Node& node, bool is_body, const Json& key,
                                            const Json& value) {
        const std::size_t outer = variables_.size();
        bind(node.pipeline, key, value);
        if (is_body && node.kind != Node::Kind::If) {
            variables_.emplace_back(".", value);
        }
        const auto jump = render(is_body ? node.body : node.otherwise);
        variables_.resize(outer);
        return jump;
    }

    /// The last variable gets the value, and one before it the key.
    void bind(const Pipeline& pipeline, const Json& key, const Json& value) {
        for (const std::string& name : pipeline.variables) {
            if (!pipeline.assigns) {
                variables_.emplace_back(name, Json());
            }
            variable(name) = &name == &pipeline.variables.back() ? value : key;
        }
    }

    Json& variable(const std::string& name) {
        const auto found =
            std::ranges::find(variables_.rbegin(), variables_.rend(), name, &Variable::first);
        if (found == variables_.rend()) {
            throw Error::bad_input("{} is not declared", name);
        }
        return found->second;
    }

    Json evaluate(const Pipeline& pipeline) {
        std::optional<Json> piped;
        for (const Call& call : pipeline.calls) {
            piped = evaluate(call, piped);
        }
        return piped.value_or(Json());
    }

    Json evaluate(const Call& call, const std::optional<Json>& piped) {
        const Term& head = call.front();
        std::vector<Json> arguments;
        for (const Term& term : std::span(call).subspan(1)) {
            const bool holds = is_true(arguments.emplace_back(evaluate(term)));
            // What follows may be valid only if this holds, as in `and .Cmd (index .Cmd 0)`.
            if (head.name == (holds ? "or" : "and")) {
                return arguments.back();
            }
        }
        if (piped) {
            arguments.push_back(*piped);
        }
        if (head.kind == Term::Kind::Function) {
            return call_function(head.name, arguments);
        }
        if (*label_ && head.fields == Strings{"Label"} && arguments.size() == 1) {
            return (*label_)(text_of(arguments.front()));
        }
        if (!arguments.empty()) {
            throw Error::bad_input("only a function takes values after it");
        }
        return evaluate(head);
    }

    Json evaluate(const Term& term) {
        if (term.kind == Term::Kind::Literal) {
            return term.literal;
        }
        if (term.kind == Term::Kind::Function) {
            return call_function(term.name, {});
        }
        Json value =
            term.kind == Term::Kind::Nested ? evaluate(term.nested.front()) : variable(term.name);
        for (bool is_label = false; const std::string& field : term.fields) {
            value = field_of(value, field, std::exchange(is_label, field == "Labels"));
        }
        return value;
    }

    using Variable = std::pair<std::string, Json>;

    const Template::LabelLookup* label_;
    /// Holds ".", "$" and the declared variables, with the innermost last.
    std::vector<Variable> variables_;
    std::string text_;
};

}  // namespace
}  // namespace templates

Template::Template(std::string_view text)
    : nodes_(std::make_shared<std::vector<templates::Node>>(templates::parse_template(text))) {}

std::string Template::render(const Json& data, const LabelLookup& label) const {
    templates::Renderer renderer(data, label);
    renderer.render(*nodes_);
    return renderer.take();
}

}  // namespace graft
