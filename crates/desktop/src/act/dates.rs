//! A browser's date and time fields. Each is a row of parts, in the locale's order, that take keys alone.

use super::effect::Done;
use super::keyboard::{check_fits, send_text, take_keys};
use super::spot::Spot;
use crate::backend::{Handle, NamedKey};
use crate::keys::Chord;
use crate::quote::quote;
use crate::refusal;

use crate::scene::{Scene, Weight};
use crate::visit::Visit;

const HALF_OF_DAY: &str = "am/pm";
/// What a part's name starts with, and the numbers that it takes. Digits beyond those spill into the next part.
const UNITS: [(&str, u32, u32); 6] = [
    ("year", 1, 9999),
    ("month", 1, 12),
    ("day", 1, 31),
    ("hour", 0, 23),
    ("minute", 0, 59),
    ("second", 0, 59),
];

pub(super) fn set(visit: &mut Visit, at: usize, value: &str, target: &str) -> refusal::Result<Done> {
    let (before, value) = (visit.scene.clone(), value.trim());
    let tree = &before.tree;
    check_fits(&before, None, value)?;
    let parts: Vec<_> = tree.subtree(at).filter(|&at| tree.is_date_part(at)).map(|at| &tree[at]).collect();
    let names: Vec<_> = parts.iter().map(|part| part.node.name.to_lowercase()).collect();
    let texts = match tree.is_date_part(at) {
        true => names.iter().map(|name| check_range(name, value).map(|()| value.to_owned())).collect(),
        false => spread(&names, value),
    };
    let texts = texts.map_err(|problem| format!("{target} {problem}"))?;
    let wanted = || parts.iter().map(|part| &part.handle).zip(&texts);
    let is_set = |scene: &Scene| wanted().all(|(part, text)| holds(scene, part, text));
    if is_set(&before) {
        return Ok(Done::already(format!("{target} already has that value")));
    }
    for (part, text) in wanted() {
        if !holds(&visit.scene, part, text) && !enter(visit, part, text)? {
            break;
        }
    }
    let done = Done::judged(visit, &before, Weight::Content, format!("set {target} to {}", quote(value, 40)));
    Ok(if is_set(&visit.scene) { done } else { done.but("it did not take that value") })
}

/// Types into one part, and says whether it then shows the text.
fn enter(visit: &mut Visit, part: &Handle, text: &str) -> refusal::Result<bool> {
    let (mut hands, _) = take_keys(visit, Some(&Spot::on(part)))?;
    // This also drops any digit that the part is still waiting to complete.
    hands.strike(visit, Chord::plain(NamedKey::Backspace))?;
    // One letter chooses the half of the day, and a second would land in the next part.
    let keys = if text.starts_with(char::is_alphabetic) { &text[..text.ceil_char_boundary(1)] } else { text };
    send_text(visit, &mut hands, None, keys)?;
    visit.watch(Weight::Content, |scene| holds(scene, part, text))
}

fn holds(scene: &Scene, part: &Handle, wanted: &str) -> bool {
    let number = |text: &str| {
        let month = || Some(jiff::fmt::strtime::parse("%B", text).ok()?.month()?.into());
        text.parse::<i32>().ok().or_else(month)
    };
    scene.tree.get(part).is_some_and(|part| {
        let shown = part.node.value.as_deref().unwrap_or_default();
        shown.eq_ignore_ascii_case(wanted) || number(shown).is_some_and(|shown| number(wanted) == Some(shown))
    })
}

fn unit_of(name: &str) -> Option<usize> {
    UNITS.iter().position(|(unit, ..)| name.starts_with(unit))
}

fn check_range(name: &str, text: &str) -> Result<(), String> {
    match unit_of(name).map(|unit| UNITS[unit]) {
        Some((unit, least, most))
            if !text.is_empty() && !text.parse().is_ok_and(|number| (least..=most).contains(&number)) =>
        {
            Err(format!("takes {least} to {most} as its {unit}"))
        }
        _ => Ok(()),
    }
}

/// The text for each of the named parts. Only ISO 8601 says which number is the month.
fn spread(names: &[String], value: &str) -> Result<Vec<String>, String> {
    let mut units: Vec<_> = names.iter().filter_map(|name| unit_of(name)).collect();
    let is_twelve_hour = names.iter().any(|name| name.starts_with(HALF_OF_DAY));
    if units.is_empty() || units.len() + usize::from(is_twelve_hour) != names.len() {
        return Err("cannot be set as a whole; set each of its parts, or click it and type".into());
    }
    if value.is_empty() {
        return Ok(vec![String::new(); names.len()]);
    }
    units.sort_unstable();
    let numbers: Vec<_> = value.split(['-', 'T', ' ', ':']).collect();
    let is_iso = |(&unit, number): (&usize, &&str)| {
        number.parse::<u32>().is_ok() && if unit == 0 { number.len() == 4 } else { number.len() <= 2 }
    };
    if numbers.len() != units.len() || !units.iter().zip(&numbers).all(is_iso) {
        let example: String =
            units.iter().map(|&unit| ["2030", "-12", "-31", " 23", ":59", ":00"][unit]).collect();
        return Err(format!("takes a value in the form {}", example.trim_start_matches([' ', '-'])));
    }
    let number_for =
        |name: &str| units.iter().position(|&unit| Some(unit) == unit_of(name)).map(|at| numbers[at]);
    let hour: u32 = number_for("hour").and_then(|hour| hour.parse().ok()).unwrap_or_default();
    let text_for = |name: &String| match number_for(name) {
        None => Ok(if hour < 12 { "AM" } else { "PM" }.to_owned()),
        Some(number) => {
            check_range(name, number).map(|()| match is_twelve_hour && name.starts_with("hour") {
                true => format!("{:02}", (hour + 11) % 12 + 1),
                false => format!("{number:0>2}"),
            })
        }
    };
    let texts = names.iter().map(text_for).collect::<Result<_, _>>()?;
    // Each part would take its number, and the page would be left with no date at all.
    if units.starts_with(&[0, 1, 2])
        && jiff::civil::Date::strptime("%Y-%m-%d", numbers[..3].join("-")).is_err()
    {
        return Err("takes only a day that its month has".into());
    }
    Ok(texts)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spread_over(names: &str, value: &str) -> Result<String, String> {
        let names: Vec<_> = names.split(' ').map(str::to_owned).collect();
        spread(&names, value).map(|texts| texts.join(" "))
    }

    #[test]
    fn each_number_finds_its_part_in_any_order() {
        assert_eq!(spread_over("month day year", "2027-3-04").unwrap(), "03 04 2027");
        assert_eq!(
            spread_over("day month year hours minutes", "2027-03-04T00:05").unwrap(),
            "04 03 2027 00 05"
        );
        for (time, shown) in [("00:10", "12 10 AM"), ("12:00", "12 00 PM"), ("13:30", "01 30 PM")] {
            assert_eq!(spread_over("hours minutes am/pm", time).unwrap(), shown);
        }
    }

    #[test]
    fn a_value_that_could_be_misread_is_refused() {
        for value in ["03/04/2027", "03-04-2027", "27-03-04", "2027-03", "2027-03-04 10:00", "today"] {
            assert_eq!(
                spread_over("month day year", value).unwrap_err(),
                "takes a value in the form 2030-12-31"
            );
        }
        assert_eq!(spread_over("month day year", "2027-13-01").unwrap_err(), "takes 1 to 12 as its month");
        assert_eq!(
            spread_over("hours minutes am/pm", "2:30 PM").unwrap_err(),
            "takes a value in the form 23:59"
        );
        assert!(
            spread_over("month day year", "2027-02-29").unwrap_err().contains("a day that its month has")
        );
        assert!(spread_over("tag monat jahr", "2027-03-04").unwrap_err().contains("each of its parts"));
    }
}
