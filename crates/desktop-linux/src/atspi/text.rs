//! What an element says: its name, its value, and what stands in for a missing name.

use desktop::backend::{MAX_VALUE_CHARS, Node, Result, States};

use super::memory::Facts;
use super::object::Object;
use super::protocol::{ACCESSIBLE, Interfaces, LABELLED_BY, Role, TEXT, VALUE};
use super::quirks::{Lists, Quirks};
use super::roles;
use super::tree::Tree;
use crate::dbus::{Reply, try_all};

/// Stands for a child in the text of its parent.
const EMBEDDED: char = '\u{fffc}';
const MAX_NESTING: usize = 32;
/// How deep in a control its label may lie.
const LABEL_DEPTH: usize = 6;

pub(super) fn tidy_name(name: &str, role: Role, quirks: &Quirks) -> String {
    // A strip of tabs is named for its kind, or for its current tab.
    if role == Role::PAGE_TAB_LIST && !quirks.text_in_leaves {
        return String::new();
    }
    let name = name.replace(EMBEDDED, "");
    // The spaces around a piece of a sentence belong to the sentence.
    let name = if quirks.text_in_leaves && role == Role::STATIC { &name } else { name.trim() };
    if !quirks.junk_names || role == Role::LABEL && name != "GtkLabel" {
        return name.to_owned();
    }
    let is_identifier = name.chars().all(|each| each.is_ascii_alphanumeric())
        && name.chars().filter(char::is_ascii_uppercase).count() > 1;
    let is_class =
        is_identifier && (role == Role::FILLER || name.starts_with("Gtk") || name.starts_with("Adw"));
    if is_class || role == Role::PAGE_TAB {
        return String::new();
    }
    // The first of the two keeps its mnemonic's mark.
    let unmarked = if name.len().is_multiple_of(2) { name.replacen('_', "", 1) } else { name.to_owned() };
    match unmarked.split_at_checked(unmarked.len() / 2) {
        Some((once, again)) if again.strip_prefix(' ') == Some(once) => once,
        _ => name,
    }
    .to_owned()
}

/// Qt's tooltips can be HTML.
fn without_markup(text: &str) -> String {
    let Some(tagged) = text.strip_prefix('<').filter(|_| text.contains("</")) else {
        return text.trim().to_owned();
    };
    tagged.split('<').filter_map(|part| Some(part.split_once('>')?.1)).collect::<String>().trim().to_owned()
}

impl Tree {
    pub(super) fn text(&self, object: &Object) -> Reply<'_, String> {
        self.call(object, TEXT, "GetText", &(0, self.quirks.text_end))
    }

    pub(super) async fn describe(&self, object: &Object, facts: Facts, node: &mut Node) -> Result<()> {
        let (has_text, role) = (facts.has(Interfaces::TEXT), &*node.role);
        if node.states.contains(States::SECURE) {
            // Never read: some toolkits hand out the password.
        } else if role == "Incrementor"
            && self.quirks.text_in_leaves
            && !node.states.contains(States::EDITABLE)
        {
            node.value = self.stepper_value(object).await?;
        } else if has_text && (roles::is_field(role) || role == "Terminal") {
            let mut text = self.whole_text(object, 0).await?;
            if let Some((end, _)) = text.char_indices().nth(MAX_VALUE_CHARS) {
                text.truncate(end);
                node.states |= States::VALUE_CUT;
            }
            node.value = Some(text);
        } else if facts.has(Interfaces::VALUE) && (roles::is_gauge(role) || role == "Incrementor") {
            let number: f64 = self.property(object, VALUE, "CurrentValue").await?;
            // Many toolkits keep single precision, which would show as a long tail of digits.
            node.value =
                Some(if number.fract() == 0.0 { number.to_string() } else { (number as f32).to_string() });
        } else if has_text && node.name.is_empty() && !self.quirks.text_in_leaves {
            node.name = self.text(object).await?.replace(EMBEDDED, "").trim().to_owned();
        }
        if node.name.is_empty()
            && self.quirks.junk_names
            && (roles::is_button(role) || role.starts_with("MenuB"))
        {
            node.name = self.inner_label(object).await?.unwrap_or_default();
        }
        if node.name.is_empty() && roles::needs_name(role) {
            let description = self.property::<String>(object, ACCESSIBLE, "Description");
            let relations = self.call::<Vec<(u32, Vec<Object>)>>(object, ACCESSIBLE, "GetRelationSet", &());
            let attributes = roles::is_field(role).then(|| self.attributes(object));
            let labels = relations.await?.into_iter().filter(|(kind, _)| *kind == LABELLED_BY);
            node.label = labels.flat_map(|(_, labels)| labels).find_map(Object::existing).map(Into::into);
            node.hint = without_markup(&description.await?);
            if let Some(attributes) = attributes.filter(|_| node.hint.is_empty()) {
                node.hint = attributes.await?.remove("placeholder-text").unwrap_or_default();
            }
        }
        Ok(())
    }

    /// What a page's stepper shows is not in its text. A blank part of a date says a bare 0.
    async fn stepper_value(&self, stepper: &Object) -> Result<Option<String>> {
        let mut attributes = self.attributes(stepper).await?;
        let may_be_blank = attributes.contains_key("placeholder");
        Ok(attributes.remove("valuetext").filter(|text| !(may_be_blank && text == "0")))
    }

    /// Tells a combo box from a pop-up list, and reads the latter's choice.
    pub(super) async fn as_list(&self, list: &Object, node: &mut Node) -> Result<()> {
        let parts = self.every_child(list).await?;
        let facts = try_all(parts.iter().map(|part| self.facts(part))).await?;
        if facts.iter().any(|part| part.has(Interfaces::EDITABLE_TEXT)) {
            node.role = "ComboBox".into();
            return Ok(());
        }
        let chosen = match (self.quirks.lists, parts.first()) {
            (Lists::Selection, _) => self.selected_child(list).await?,
            (Lists::Menu, Some(menu)) => self.selected_child(menu).await?,
            _ => None,
        };
        node.value = match chosen {
            Some(option) => Some(self.name(&option).await?.trim().to_owned()),
            None if self.quirks.junk_names => self.inner_label(list).await?,
            None => Some(node.name.clone()).filter(|_| self.quirks.lists == Lists::Name),
        };
        if node.value.as_ref() == Some(&node.name) {
            node.name.clear();
        }
        Ok(())
    }

    /// The text with that of its embedded children in their places, and a line to each block.
    async fn whole_text(&self, object: &Object, depth: usize) -> Result<String> {
        let text = match self.property::<i32>(object, TEXT, "CharacterCount").await? {
            count if count as usize <= MAX_VALUE_CHARS => self.text(object).await?,
            _ => self.call(object, TEXT, "GetText", &(0, MAX_VALUE_CHARS as i32 + 1)).await?,
        };
        if !text.contains(EMBEDDED) || depth > MAX_NESTING {
            return Ok(text.replace(EMBEDDED, ""));
        }
        let embedded = async |child: Object| {
            let facts = self.facts(&child).await?;
            Ok(match facts.role {
                Role::STATIC => None,
                _ if !facts.has(Interfaces::TEXT) => Some((String::new(), false)),
                Role::IMAGE | Role::PASSWORD_TEXT => Some((String::new(), false)),
                role => Some((Box::pin(self.whole_text(&child, depth + 1)).await?, role != Role::LINK)),
            })
        };
        let children = try_all(self.every_child(object).await?.into_iter().map(&embedded)).await?;
        Ok(splice(&text, children.into_iter().flatten()))
    }

    async fn inner_label(&self, control: &Object) -> Result<Option<String>> {
        let mut level = vec![control.clone()];
        for _ in 0..LABEL_DEPTH {
            level = try_all(level.iter().map(|object| self.every_child(object))).await?.concat();
            let roles = try_all(level.iter().map(|object| self.role(object))).await?;
            if let Some((label, _)) = level.iter().zip(roles).find(|(_, role)| *role == Role::LABEL) {
                return Ok(Some(tidy_name(&self.name(label).await?, Role::LABEL, &self.quirks)));
            }
        }
        Ok(None)
    }
}

/// Each child comes with whether it is a block. The last line break in a block shows as nothing.
fn splice(text: &str, mut children: impl Iterator<Item = (String, bool)>) -> String {
    let (mut lines, mut line) = (Vec::new(), String::new());
    for (position, part) in text.split(EMBEDDED).enumerate() {
        match (position > 0).then(|| children.next()).flatten() {
            Some((block, true)) => {
                lines.extend(Some(std::mem::take(&mut line)).filter(|line| !line.is_empty()));
                lines.push(block);
            }
            Some((inline, false)) => line += &inline,
            None => {}
        }
        line += part;
    }
    lines.extend(Some(line).filter(|line| !line.is_empty()));
    lines.iter().map(|line| line.strip_suffix('\n').unwrap_or(line)).collect::<Vec<_>>().join("\n")
}
