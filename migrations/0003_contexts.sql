-- +goose Up

ALTER TABLE schedules ADD COLUMN from_main INTEGER NOT NULL DEFAULT 0;

-- An explanation's lists of events become lists of mentions.
UPDATE findings SET details = json_set(
    json_remove(details, '$.explanation.failing_events', '$.explanation.passing_events'),
    '$.explanation.in_failing', json((SELECT json_group_array(json_object('event', value)) FROM json_each(details, '$.explanation.failing_events'))),
    '$.explanation.in_passing', json((SELECT json_group_array(json_object('event', value)) FROM json_each(details, '$.explanation.passing_events')))
) WHERE coalesce(details -> '$.explanation.failing_events', details -> '$.explanation.passing_events') IS NOT NULL;
