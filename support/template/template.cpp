#include "support/template/template.hpp"

#include <map>
#include <span>

#include "support/template/functions.hpp"
#include "support/template/syntax.hpp"
#include "support/text/strings.hpp"

namespace graft {
namespace templates {
namespace {

/// The values of ".", "$" and the declared variables.
using Bindings = std::map<std::string, Json>;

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

class Renderer {
public:
    explicit Renderer(const Json& labels) : labels_(&labels) {}

    /// The scope is a copy, since variables end with the block that declares them.
    void render(const std::vector<Node>& nodes, Bindings scope) {
        for (const Node& node : nodes) {
            if (node.kind == Node::Kind::Text) {
                text_ += node.text;
            } else if (const Json value = evaluate(node.pipeline, scope);
                       node.kind != Node::Kind::Print) {
                render_block(node, value, scope);
            } else if (node.pipeline.declared.empty()) {
                text_ += text_of(value);
            } else {
                scope[node.pipeline.declared.front()] = value;
            }
        }
    }

    std::string take() { return std::move(text_); }

private:
    void render_block(const Node& node, const Json& value, Bindings scope) {
        const Strings& declared = node.pipeline.declared;
        const auto enter = [&](const Json& key, const Json& item) {
            if (!declared.empty()) {
                scope[declared.front()] = key;
                scope[declared.back()] = item;
            }
            if (node.kind != Node::Kind::If) {
                scope["."] = item;
            }
            render(node.body, scope);
        };
        if (!is_true(value)) {
            render(node.otherwise, scope);
        } else if (node.kind != Node::Kind::Range) {
            enter({}, value);
        } else if (value.is_structured()) {
            for (std::size_t position = 0; const auto& item : value.items()) {
                enter(value.is_object() ? Json(item.key()) : Json(position++), item.value());
            }
        } else {
            throw Error::bad_input("'range' cannot go over {}", compact_json(value));
        }
    }

    [[nodiscard]] Json evaluate(const Pipeline& pipeline, const Bindings& scope) const {
        std::vector<Json> piped;
        for (const Call& call : pipeline.calls) {
            std::vector<Json> arguments =
                concatenated(transformed(std::span(call).subspan(1),
                                         [&](const Term& term) { return evaluate(term, scope); }),
                             piped);
            const Term& head = call.front();
            if (head.fields == Strings{"Label"}) {
                arguments.insert(arguments.begin(), *labels_);
                piped.assign(1, call_function("index", arguments));
            } else if (head.kind == Term::Kind::Function) {
                piped.assign(1, call_function(head.name, arguments));
            } else if (arguments.empty()) {
                piped.assign(1, evaluate(head, scope));
            } else {
                throw Error::bad_input("only a function takes values after it");
            }
        }
        return piped.front();
    }

    [[nodiscard]] Json evaluate(const Term& term, const Bindings& scope) const {
        if (term.kind == Term::Kind::Literal) {
            return term.literal;
        }
        if (term.kind == Term::Kind::Function) {
            return call_function(term.name, {});
        }
        if (term.kind == Term::Kind::Variable && !scope.contains(term.name)) {
            throw Error::bad_input("{} is not declared", term.name);
        }
        Json value = term.kind == Term::Kind::Nested ? evaluate(term.nested.front(), scope)
                                                     : scope.at(term.name);
        for (bool is_label = false; const std::string& field : term.fields) {
            value = field_of(value, field, std::exchange(is_label, field == "Labels"));
        }
        return value;
    }

    const Json* labels_;
    std::string text_;
};

}  // namespace
}  // namespace templates

Template::Template(std::string_view text)
    : nodes_(std::make_shared<std::vector<templates::Node>>(templates::parse_template(text))) {}

std::string Template::render(const Json& data, const Json& labels) const {
    templates::Renderer renderer(labels);
    renderer.render(*nodes_, {{".", data}, {"$", data}});
    return renderer.take();
}

}  // namespace graft
