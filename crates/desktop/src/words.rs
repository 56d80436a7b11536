//! What apps call passwords and pasting, in some thirty languages. All are in lower case, and some are stems.

#[rustfmt::skip]
const PASSWORD: &[&str] = &[
    "password", "passphrase", "passcode", "passwort", "kennwort", "mot de passe", "contraseña", "contrasenya",
     "palavra-passe", "wachtwoord", "lösenord", "adgangskode", "passord", "salasana", "hasł", "hesl",
    "geslo", "gesla", "jelszó",  "parolă", "şifre", "lozink", "парол", "πρόσβασης", "συνθηματικό",
    "סיסמה", "ססמה", "كلمة السر", "كلمة المرور", "पासवर्ड", "कूटशब्द", "รหัสผ่าน", "mật khẩu", "kata sandi",
    "kata laluan", "パスワード", "密码", "密碼", "암호", "비밀번호",
];

#[rustfmt::skip]
const PASTE: &[&str] = &[
    "paste", "einfügen", "einsetzen", "coller", "pegar", "enganxa", "incolla", "colar", "plak", "klistra in",
    "indsæt", "sæt ind", "lim inn", "liitä", "sijoita", "wklej", "vložit", "vložiť", "prilepi", "beillesztés",
    "yapıştır", "lipește", "lipiți", "zalijepi", "вставить", "вставити", "επικόλληση", "הדבק", "لصق", "ألصق",
    "पेस्ट", "चिपकाएँ", "วาง", "แปะ", "dán", "tempel", "tampal", "ペースト", "貼り付け", "粘贴", "貼上", "붙여넣기",
];

pub(crate) fn mentions_password(text: &str) -> bool {
    let text = text.to_lowercase();
    // Portuguese has "resenha", and in Italian a "parola" is any word.
    PASSWORD.iter().any(|word| text.contains(word))
        || has_word_starting(&text, "senha")
        || text.trim_end_matches([':', '*', ' ']) == "parola"
}

/// Some languages put the verb last, as in "Unformatierten Text einfügen".
pub(crate) fn mentions_pasting(text: &str) -> bool {
    let text = text.to_lowercase();
    PASTE.iter().any(|word| has_word_starting(&text, word))
}

fn has_word_starting(text: &str, start: &str) -> bool {
    text.match_indices(start)
        .any(|(at, _)| !text[..at].ends_with(|before: char| before.is_ascii_alphabetic()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_are_known_in_any_case_language_and_position() {
        for label in [
            "Neues Passwort:",
            "MOT DE PASSE",
            "Введите ПАРОЛЬ",
            "新しいパスワード",
            "newPassword",
            "Nova senha",
            "Parola:",
            "Подтверждение пароля",
            "Potwierdzenie hasła",
        ] {
            assert!(mentions_password(label), "{label}");
        }
        for command in ["Paste Special…", "Unformatierten Text einfügen", "ВСТАВИТЬ", "选择性粘贴(S)"]
        {
            assert!(mentions_pasting(command), "{command}");
        }
        assert!(!["Passport", "User name", "Resenha", "Parola chiave"].into_iter().any(mentions_password));
        assert!(!["Toothpaste", "Copy", "Escolar"].into_iter().any(mentions_pasting));
    }
}
