//! Sequences of XML nodes as their text. An attribute is an element that holds its value.

use roxmltree::{Document, Node};

/// The tag of an element whose own is not known, or does not matter.
pub const ROW: &str = "row";

pub fn is_valid(text: &str) -> bool {
    crate::effort::add(8);
    Document::parse(text).is_ok()
}

/// The signs that XML writes by name. `&` is first, as the others' names hold it.
pub const ESCAPES: [(&str, &str); 4] =
    [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;")];

pub fn escape(text: &str) -> String {
    ESCAPES.iter().fold(text.to_owned(), |text, (sign, name)| text.replace(sign, name))
}

/// An element, where each part is `@name` and an attribute's value, or else some of its content.
pub fn element<'p>(tag: &str, parts: impl IntoIterator<Item = (&'p str, &'p str)>) -> String {
    let (mut start, mut content) = (format!("<{tag}"), String::new());
    for (name, value) in parts {
        match name.strip_prefix('@') {
            Some(name) => start += &format!(" {name}=\"{}\"", escape(value)),
            None => content += value,
        }
    }
    if content.is_empty() { start + " />" } else { format!("{start}>{content}</{tag}>") }
}

/// Does `work` on the elements of a sequence, with the text that their ranges refer to.
fn with_nodes<T: Default>(nodes: &str, work: impl FnOnce(Vec<Node<'_, '_>>, &str) -> T) -> T {
    crate::effort::add(8);
    let declared = nodes.strip_prefix("<?xml").and_then(|it| it.split_once("?>"));
    let wrapped = format!("<all>{}</all>", declared.map_or(nodes, |it| it.1));
    let Ok(document) = Document::parse(&wrapped) else { return T::default() };
    work(document.root_element().children().filter(Node::is_element).collect(), &wrapped)
}

fn inner_text(node: Node<'_, '_>) -> String {
    node.descendants().filter(Node::is_text).filter_map(|it| it.text()).collect()
}

pub fn text(nodes: &str) -> String {
    with_nodes(nodes, |nodes, _| nodes.into_iter().map(inner_text).collect())
}

/// Each element of a sequence.
pub fn elements(nodes: &str) -> Vec<String> {
    with_nodes(nodes, |nodes, all| nodes.iter().map(|it| all[it.range()].to_owned()).collect())
}

/// Scala's `\`, or its `\\` if `is_deep`.
pub fn select(nodes: &str, name: &str, is_deep: bool) -> String {
    with_nodes(nodes, |nodes, all| {
        let within = nodes.iter().flat_map(|&top| {
            let is_near = move |node: &Node<'_, '_>| match name.starts_with('@') {
                true => *node == top,
                false => node.parent() == Some(top),
            };
            top.descendants().filter(move |node| is_deep || is_near(node))
        });
        let found = within.filter_map(|node| match name.strip_prefix('@') {
            Some(name) => Some(element(ROW, [("", &*escape(node.attribute(name)?))])),
            None => (node.tag_name().name() == name).then(|| all[node.range()].to_owned()),
        });
        found.collect()
    })
}

/// The first of the nodes with another tag, if one is given, and without the parts that `drops`
/// names. `new` comes after the other parts.
fn rebuilt(
    nodes: &str,
    tag: Option<&str>,
    drops: impl Fn(&str) -> bool,
    new: (&str, &str),
) -> String {
    let nodes = if is_valid(nodes) { nodes } else { &element(ROW, []) };
    with_nodes(nodes, |nodes, all| {
        let attributes = nodes[0].attributes().map(|it| (format!("@{}", it.name()), it.value()));
        let content =
            nodes[0].children().map(|it| (it.tag_name().name().to_owned(), &all[it.range()]));
        let kept = Vec::from_iter(attributes.chain(content).filter(|it| !drops(&it.0)));
        let parts = kept.iter().map(|it| (&*it.0, it.1)).chain([new]);
        element(tag.unwrap_or(nodes[0].tag_name().name()), parts)
    })
}

pub fn with_text(nodes: &str, text: &str) -> String {
    rebuilt(nodes, None, |name| !name.starts_with('@'), ("", &escape(text)))
}

/// The element with `part` as its child or attribute of that name, or without one if it is empty.
pub fn with_part(nodes: &str, name: &str, part: &str) -> String {
    let new = match name.starts_with('@') {
        _ if part.is_empty() => ("", String::new()),
        true => (name, text(part)),
        false => ("", rebuilt(part, Some(name), |_| false, ("", ""))),
    };
    rebuilt(nodes, None, |old| old == name, (new.0, &new.1))
}
