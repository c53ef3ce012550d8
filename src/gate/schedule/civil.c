#include "gate/schedule/civil.h"

enum { DAYS_IN_400_YEARS = 146097, THURSDAY = 4 };

static bool is_leap(int year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static int days_before_month(int year, int month)
{
    static const int common[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    return common[month - 1] + (month > 2 && is_leap(year));
}

static int64_t leap_years_before(int64_t year)
{
    return floor_div(year - 1, 4) - floor_div(year - 1, 100) + floor_div(year - 1, 400);
}

static int64_t new_year(int64_t year)
{
    return (year - 1970) * 365 + leap_years_before(year) - leap_years_before(1970);
}

int days_in_month(int year, int month)
{
    return days_before_month(year, month + 1) - days_before_month(year, month);
}

int64_t date_to_days(Date date)
{
    return new_year(date.year) + days_before_month(date.year, date.month) + date.day - 1;
}

Date date_of_days(int64_t days)
{
    /* Both guesses are off by one at most. */
    int year = 1970 + (int)floor_div(days * 400, DAYS_IN_400_YEARS);
    if (days < new_year(year))
        year--;
    else if (days >= new_year(year + 1))
        year++;
    int day_of_year = (int)(days - new_year(year));
    int month = day_of_year / 32 + 1;
    if (day_of_year >= days_before_month(year, month + 1))
        month++;
    return (Date){year, month, day_of_year - days_before_month(year, month) + 1};
}

int weekday_of_days(int64_t days)
{
    return (int)((days % 7 + 7 + THURSDAY) % 7);
}

struct tm local_fields(Millis local)
{
    struct tm fields = {0};
    gmtime_r(&(time_t){floor_div(local, SECOND)}, &fields);
    return fields;
}
