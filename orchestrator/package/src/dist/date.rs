//! A UTC timestamp, in the date formats that packages use.

pub struct Date {
    year: u64,
    month: usize,
    day: u64,
    weekday: usize,
    /// `HH:MM:SS`.
    time_of_day: String,
}

impl Date {
    /// Covers dates up to 2106, the limit of RPM and gzip timestamps.
    pub fn from_unix_time(unix_time: u32) -> Date {
        let (day_count, seconds) = (u64::from(unix_time / 86_400), unix_time % 86_400);
        let (mut year, mut month, mut day) = (1970, 0, day_count);
        loop {
            let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
            let month_length =
                [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
            if day < month_length {
                break;
            }
            (day, year, month) = (day - month_length, year + month as u64 / 11, (month + 1) % 12);
        }
        let time_of_day =
            format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
        Date { year, month, day: day + 1, weekday: (day_count % 7) as usize, time_of_day }
    }

    pub fn to_rfc3339(&self) -> String {
        format!("{}-{:02}-{:02}T{}Z", self.year, self.month + 1, self.day, self.time_of_day)
    }

    pub fn to_rfc2822(&self) -> String {
        let weekday = &"ThuFriSatSunMonTueWed"[self.weekday * 3..][..3];
        let month = &"JanFebMarAprMayJunJulAugSepOctNovDec"[self.month * 3..][..3];
        format!("{weekday}, {:02} {month} {} {} +0000", self.day, self.year, self.time_of_day)
    }

    /// Formats as `YYYYMMDDHHMMSS`, which sorts chronologically.
    pub fn to_digits(&self) -> String {
        self.to_rfc3339().chars().filter(char::is_ascii_digit).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leap_days_are_counted() {
        assert_eq!(Date::from_unix_time(0).to_rfc2822(), "Thu, 01 Jan 1970 00:00:00 +0000");
        assert_eq!(
            Date::from_unix_time(951_868_799).to_rfc2822(),
            "Tue, 29 Feb 2000 23:59:59 +0000"
        );
        assert_eq!(Date::from_unix_time(u32::MAX).to_rfc3339(), "2106-02-07T06:28:15Z");
    }
}
