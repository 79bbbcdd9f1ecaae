//! Which services run on which day.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, bail, ensure};
use gtfs_structures::{Calendar, CalendarDate, Exception};
use jiff::ToSpan;
use jiff::civil::Date;

use super::source::Source;

/// How far past each service's first day a day with trains is looked for.
const SEARCH_DAYS: usize = 370;
const CANDIDATE_DAYS: usize = 14;

const WEEKLY_COLUMNS: [&str; 10] = [
    "service_id",
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
    "start_date",
    "end_date",
];

#[derive(Default)]
pub(super) struct Calendars {
    weekly: HashMap<String, Vec<Calendar>>,
    /// Whether a service runs, on days when its week does not decide.
    exceptions: HashMap<String, HashMap<Date, bool>>,
    files: Vec<&'static str>,
}

impl Calendars {
    pub(super) fn read(source: &mut Source) -> Result<Self> {
        let mut all = Self::default();
        let has_weekly = source.read("calendar.txt", &WEEKLY_COLUMNS, &[], |row| {
            let calendar: Calendar = row.parse()?;
            all.weekly.entry(calendar.id.clone()).or_default().push(calendar);
            Ok(())
        })?;
        let columns = ["service_id", "date", "exception_type"];
        let has_dates = source.read("calendar_dates.txt", &columns, &[], |row| {
            let CalendarDate { service_id, date, exception_type } = row.parse()?;
            let days = all.exceptions.entry(service_id).or_default();
            days.insert(date, exception_type == Exception::Added);
            Ok(())
        })?;
        all.files.extend(has_weekly.then_some("calendar.txt"));
        all.files.extend(has_dates.then_some("calendar_dates.txt"));
        ensure!(
            !all.files.is_empty(),
            "calendar.txt and calendar_dates.txt are both missing, and a feed needs one"
        );
        Ok(all)
    }

    pub(super) fn runs(&self, service: &str, date: Date) -> bool {
        let exception = self.exceptions.get(service).and_then(|days| days.get(&date));
        exception.copied().unwrap_or_else(|| {
            self.weekly.get(service).into_iter().flatten().any(|week| {
                let days = [
                    week.monday,
                    week.tuesday,
                    week.wednesday,
                    week.thursday,
                    week.friday,
                    week.saturday,
                    week.sunday,
                ];
                (week.start_date..=week.end_date).contains(&date)
                    && days[date.weekday().to_monday_zero_offset() as usize]
            })
        })
    }

    /// The day asked for, if a trip runs then. With none asked for, the busiest of the feed's first
    /// days, which passes over weekends and holidays. `services` gives each one's count of trips.
    pub(super) fn choose(
        &self,
        asked: Option<Date>,
        services: &BTreeMap<&str, usize>,
    ) -> Result<Date> {
        let trips = |date: &Date| -> usize {
            services
                .iter()
                .filter(|(service, _)| self.runs(service, *date))
                .map(|(_, trips)| trips)
                .sum()
        };
        let has_trains = |date: &Date| trips(date) > 0;
        if let Some(date) = asked.filter(has_trains) {
            return Ok(date);
        }
        let (starts, last) = self.bounds(services);
        let days: BTreeSet<Date> =
            starts.iter().flat_map(|day| day.series(1.day()).take(SEARCH_DAYS)).collect();
        let busiest = days
            .into_iter()
            .filter(has_trains)
            .take(CANDIDATE_DAYS)
            .min_by_key(|date| Reverse(trips(date)));
        let files = self.files.join(" and ");
        match (asked, busiest, starts.first().zip(last)) {
            (None, Some(date), _) => Ok(date),
            (Some(asked), Some(date), Some((first, last))) => bail!(
                "{files}: no rail service on {asked}; the feed covers {first} to {last} (try --date {date})"
            ),
            _ => bail!("{files}: no rail service on any day for the `service_id`s in trips.txt"),
        }
    }

    pub(super) fn warn_of_unknown(&self, services: &BTreeMap<&str, usize>) -> Option<String> {
        let is_known = |service: &str| {
            self.weekly.contains_key(service) || self.exceptions.contains_key(service)
        };
        let unknown: Vec<_> = services.iter().filter(|(service, _)| !is_known(service)).collect();
        let (example, count) = (unknown.first()?.0, unknown.iter().map(|one| one.1).sum::<usize>());
        Some(format!(
            "trips.txt: {count} rail trips never run, as no calendar has their `service_id` (such as {example:?})"
        ))
    }

    /// The days on which services start or are added, and the last day of any.
    fn bounds(&self, services: &BTreeMap<&str, usize>) -> (BTreeSet<Date>, Option<Date>) {
        let weeks = services.keys().filter_map(|&service| self.weekly.get(service)).flatten();
        let days = services.keys().filter_map(|&service| self.exceptions.get(service)).flatten();
        let added = days.filter(|day| *day.1).map(|day| (*day.0, *day.0));
        let spans: Vec<_> =
            weeks.map(|week| (week.start_date, week.end_date)).chain(added).collect();
        (spans.iter().map(|span| span.0).collect(), spans.iter().map(|span| span.1).max())
    }
}
