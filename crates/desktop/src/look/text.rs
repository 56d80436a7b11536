//! `read_text`: long text, a page at a time.

use super::guard::check_unprotected;
use super::search::indexed;
use crate::backend::{Error, Handle, States};
use crate::quote::{count, escape};
use crate::refusal::{Result, refuse};
use crate::report::Report;
use crate::roles;
use crate::scene::{Element, Scene, Tree};
use crate::visit::Visit;

/// In bytes of the result, after quoting.
const PAGE: usize = 20_000;

pub(crate) fn read_text(visit: &Visit, root: Option<Handle>, offset: usize) -> Result<Report> {
    let Some(root) = root.or_else(|| main_content(&visit.scene)) else {
        return refuse!("{} has no window to read", visit.app.title());
    };
    check_unprotected(visit, &root)?;
    let tree = page_by_index(visit, &root)?.map_or_else(|| visit.explore(&[root], usize::MAX), Ok)?;
    let Some(&top) = tree.roots.first() else {
        return Err(if tree.gap.is_some() { Error::NoAnswer } else { Error::Gone }.into());
    };
    if tree[top].node.states.contains(States::SECURE) {
        return refuse!("that element holds a password, and is never read");
    }
    // Only its label, which is out of sight too, would tell whether it holds a password.
    if tree[top].node.role == "TextField"
        && tree[top].node.name.is_empty()
        && visit.scene.tree.get(&tree[top].handle).is_none()
    {
        return refuse!("that field is off screen; scroll to it first");
    }
    let mut whole = String::new();
    gather(&tree, top, &mut whole);
    let whole = whole.trim_end_matches('\n');
    let total = whole.chars().count();
    if offset > total {
        return refuse!("`offset` is past the end: the text has {}", count(total, "character"));
    }
    let (body, end) = page(whole, offset);
    let source = match visit.scene.tree.position(&tree[top].handle) {
        Some(at) => visit.mention_at(at),
        None => "the element".to_owned(),
    };
    let mut text = format!("{source}: characters {offset} to {end} of {total}\n{body}");
    if end < total {
        text += &format!("\n(more follows: call read_text with offset {end})");
    }
    if tree.gap.is_some()
        || tree.elements.iter().any(|element| element.node.states.contains(States::VALUE_CUT))
    {
        text += "\n(partial: the text was too large or the app too slow to read it whole; give the ref of a smaller part)";
    }
    match tree.elements.iter().map(|element| element.node.omitted).fold(0, usize::saturating_add) {
        0 => {}
        rows => {
            text += &format!(
                "\n(only loaded rows were read; {} can be reached by scrolling)",
                count(rows, "more row")
            )
        }
    }
    Ok(Report::text(text))
}

/// Nearly all of a web page's text is names, which an index gives far sooner than a walk.
fn page_by_index(visit: &Visit, root: &Handle) -> Result<Option<Tree>> {
    let is_page = visit.scene.tree.get(root).is_some_and(|element| element.node.role == "WebArea");
    if !is_page {
        return Ok(None);
    }
    let index = indexed(visit, std::slice::from_ref(root))?;
    let Some(mut page) = index.filter(|page| !page.roots.is_empty()) else { return Ok(None) };
    let has_value = |role: &str| roles::is_field(role) || roles::is_gauge(role);
    let fields = page.elements.iter().filter(|element| has_value(&element.node.role));
    let fields = visit.explore(&fields.map(|field| field.handle.clone()).collect::<Vec<_>>(), 0)?;
    page.gap = fields.gap;
    // What a field holds shows only through this read of it, which knows a password.
    let is_whole = |role: &str| has_value(role) && !roles::is_date(role);
    page.elements.iter_mut().filter(|it| is_whole(&it.node.role)).for_each(|field| field.children.clear());
    for Element { handle, node, .. } in fields.elements {
        // Only the text that stands beside it could tell whether it holds one.
        if node.role == "TextField"
            && node.name.is_empty()
            && node.value.as_ref().is_some_and(|it| !it.is_empty())
        {
            return Ok(None);
        }
        if let Some(at) = page.position(&handle) {
            page.elements[at].node = node;
        }
    }
    Ok(Some(page))
}

/// The page or document in the front window, if one fills much of it, else the window.
fn main_content(scene: &Scene) -> Option<Handle> {
    let (tree, window) = (&scene.tree, scene.front_window()?);
    let area = |at: usize| tree[at].visible.map_or(0, |visible| visible.area());
    let documents = tree.subtree(window).filter(|&at| matches!(&*tree[at].node.role, "WebArea" | "TextArea"));
    let largest = documents.min_by_key(|&at| -area(at)).filter(|&at| area(at) * 3 > area(window));
    Some(tree[largest.unwrap_or(window)].handle.clone())
}

fn gather(tree: &Tree, at: usize, out: &mut String) {
    let (element, start) = (&tree[at], out.len());
    let node = &element.node;
    if (roles::is_menu(&node.role) || node.role == "Toolbar") && element.parent.is_some() {
        return;
    }
    if tree.is_date_part(at) {
        return out.push_str(node.value.as_deref().unwrap_or("--"));
    }
    let is_row = node.role == "Row";
    match node.value.as_deref().filter(|value| !value.trim().is_empty() && node.role != "WebArea") {
        Some(value) if node.role == "Cell" && !node.name.is_empty() && node.name != value => {
            *out += &format!("{}\t{value}", node.name);
        }
        Some(value) => out.push_str(value),
        None => {
            for &child in &element.children {
                gather(tree, child, out);
                if is_row && out.len() > start && out.ends_with('\n') {
                    out.replace_range(out.len() - 1.., "\t");
                }
            }
        }
    }
    if out.len() == start && !node.states.contains(States::EDITABLE) && node.role != "Window" {
        out.push_str(&node.name);
    }
    if is_row && out.len() > start && out.ends_with('\t') {
        out.pop();
    }
    let in_page = || tree.lineage(at).any(|at| tree[at].node.role == "WebArea");
    let is_inline = matches!(&*node.role, "StaticText" | "Link") && in_page();
    if out.len() > start && !is_inline && !out.ends_with('\n') {
        out.push('\n');
    }
}

/// The text from character `offset`, one quoted line for each line, and where it stopped.
fn page(text: &str, offset: usize) -> (String, usize) {
    let (mut body, mut end) = (String::from('"'), offset);
    for character in text.chars().skip(offset) {
        if body.len() >= PAGE {
            break;
        }
        match character {
            '\n' => body.push_str("\"\n\""),
            other => escape(other, &mut body),
        }
        end += 1;
    }
    body.push('"');
    (body, end)
}
