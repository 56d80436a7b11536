use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use x11rb::protocol::xinput::{ConnectionExt as _, Device};
use x11rb::protocol::xkb::{ConnectionExt as _, ID, KeySymMap, KeyType, MapPart, SetMapAux};
use x11rb::protocol::xproto::ModMask;
use xkeysym::Keysym;

use super::Server;
use crate::lazy::Attempt;

/// From here on, keys mean the same in every layout.
const FIRST_SPARE: u8 = 120;
/// The index of the key type that gives one symbol without Shift and another with it.
const TWO_LEVEL: u8 = 1;
/// Marks a key as lent: it has one group, and a group to redirect to, though it clamps instead. No
/// layout says that, and it changes nothing. (xkbcommon rejects a higher group than this one.)
const LENT: u8 = 0x51;

/// A key, with or without Shift.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stroke {
    pub code: u8,
    pub shift: bool,
}

/// A code that stands for other symbols for a while: one without Shift, and one with it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Loan {
    pub code: u8,
    pub symbols: [Keysym; 2],
}

/// The live layout, in its current group, as it is without loans.
pub(super) struct Keymap {
    strokes: FxHashMap<Keysym, Stroke>,
    /// Key codes that no key uses.
    pub spare: Vec<u8>,
    /// Those of them that were found on loan.
    pub loans: Vec<Loan>,
    pub caps_lock: bool,
    /// The codes that the server has, and what each stands for.
    codes: RangeInclusive<u8>,
    keys: Vec<KeySymMap>,
}

/// The device behind synthetic keys, whose layout can differ from that of the real keyboard.
pub(super) fn synthetic_keyboard(server: &Server) -> Attempt<u16> {
    server.connection.xkb_use_extension(1, 0)?.reply()?;
    server.connection.xinput_xi_query_version(2, 2)?.reply()?;
    let devices = server.connection.xinput_xi_query_device(Device::ALL)?.reply()?.infos;
    let synthetic = devices.iter().find(|device| device.name == b"Virtual core XTEST keyboard");
    Ok(synthetic.map_or(ID::USE_CORE_KBD.into(), |device| device.deviceid))
}

impl Keymap {
    pub(super) fn read(server: &Server, keyboard: u16) -> Attempt<Self> {
        let state = server.connection.xkb_get_state(ID::USE_CORE_KBD.into())?;
        let (parts, no_part, no_mods) = (MapPart::KEY_TYPES | MapPart::KEY_SYMS, 0u16.into(), 0u16.into());
        #[rustfmt::skip]
        let map = server.connection.xkb_get_map(keyboard, parts, no_part, 0, 0, 0, 0, 0, 0, 0, 0, no_mods, 0, 0, 0, 0, 0, 0)?;
        let (state, map) = (state.reply()?, map.reply()?);
        let (types, mut keys) =
            (map.map.types_rtrn.unwrap_or_default(), map.map.syms_rtrn.unwrap_or_default());
        let codes = map.min_key_code..=map.max_key_code;

        let mut loans = Vec::new();
        for (code, key) in codes.clone().zip(&mut keys) {
            if let (FIRST_SPARE.., LENT, &[plain, shifted]) = (code, key.group_info, &key.syms[..]) {
                loans.push(Loan { code, symbols: [plain, shifted].map(Keysym::new) });
                *key = KeySymMap::default();
            }
        }
        let mut strokes = FxHashMap::default();
        for shift in [false, true] {
            for (code, key) in codes.clone().zip(&keys) {
                if let Some(symbol) = symbol(key, &types, u8::from(state.group).into(), shift) {
                    strokes.entry(symbol).or_insert(Stroke { code, shift });
                }
            }
        }
        let is_spare =
            |(code, key): &(u8, &KeySymMap)| *code >= FIRST_SPARE && key.syms.iter().all(|&it| it == 0);
        let spare = codes.clone().zip(&keys).filter(is_spare).map(|(code, _)| code).collect();
        Ok(Self { strokes, spare, loans, caps_lock: state.locked_mods.contains(ModMask::LOCK), codes, keys })
    }

    /// Every app reloads the layout after each change, so one request spans all the codes, and
    /// repeats the keys in between.
    pub(super) fn replace_loans(&self, server: &Server, old: &[Loan], new: &[Loan]) -> Attempt<()> {
        let codes = || old.iter().chain(new).map(|loan| loan.code);
        let (Some(first), Some(last)) = (codes().min(), codes().max()) else { return Ok(()) };
        let (min_key_code, max_key_code) = self.codes.clone().into_inner();
        let mut keys =
            self.keys[usize::from(first - min_key_code)..=usize::from(last - min_key_code)].to_vec();
        for Loan { code, symbols } in new {
            let syms = symbols.map(Keysym::raw).into();
            keys[usize::from(code - first)] =
                KeySymMap { kt_index: [TWO_LEVEL; 4], group_info: LENT, width: 2, syms };
        }
        let (count, total) = (last - first + 1, keys.iter().map(|key| key.syms.len() as u16).sum());
        let (keyboard, none, change) = (ID::USE_CORE_KBD.into(), 0u16, SetMapAux::new().syms(keys));
        #[rustfmt::skip]
        let request = server.connection.xkb_set_map(
            keyboard, none.into(), min_key_code, max_key_code, 0, 0, first, count, total,
            0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, none.into(), &change,
        );
        Ok(request?.check()?)
    }

    pub(super) fn stroke(&self, symbol: Keysym) -> Option<Stroke> {
        self.strokes.get(&symbol).copied()
    }
}

fn symbol(key: &KeySymMap, types: &[KeyType], group: usize, shift: bool) -> Option<Keysym> {
    let group = group.checked_rem(usize::from(key.group_info & 0x0f))?;
    let levels = &types.get(usize::from(*key.kt_index.get(group)?))?.map;
    let shifted = || levels.iter().find(|entry| entry.active && entry.mods_mask == ModMask::SHIFT);
    let level = if shift { shifted()?.level } else { 0 };
    key.syms.get(group * usize::from(key.width) + usize::from(level)).copied().map(Keysym::new)
}

/// Beyond Latin-1 this is the code point itself. The older names of some characters are read
/// differently by different toolkits.
pub(super) fn symbol_of(character: char) -> Keysym {
    const UNICODE: u32 = 0x0100_0000;
    let code_point = u32::from(character);
    Keysym::new(if code_point < 0x100 { code_point } else { UNICODE + code_point })
}
