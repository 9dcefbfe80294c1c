package store

import (
	"context"
	"time"

	"parley/shared/domain"
	"parley/shared/table"
)

type teamRow struct {
	ID                string    `json:"id"`
	Name              string    `json:"name"`
	PreferredProvider string    `json:"provider,omitzero"`
	CreatedAt         time.Time `json:"created"`
}

func (row teamRow) team() domain.Team { return domain.Team(row) }

// CreateTeam stores a team.
func (s *Store) CreateTeam(ctx context.Context, team domain.Team) error {
	return s.write(ctx, table.Put(newItem(teamKey(team.ID), teamRow(team))), putPointer(teamDirectory().key(team.ID)))
}

// Team reads one team.
func (s *Store) Team(ctx context.Context, id string) (domain.Team, error) {
	row, err := getByUUID[teamRow](ctx, s, id, teamKey, "Team")
	return row.team(), err
}

// Teams lists the stage's teams.
func (s *Store) Teams(ctx context.Context, request domain.PageRequest) (domain.Page[domain.Team], error) {
	return pageOfRows(ctx, s, teamDirectory(), request, teamKey, teamRow.team)
}

// UpdateTeam applies change to the team as it is now.
func (s *Store) UpdateTeam(ctx context.Context, id string, change func(*domain.Team) error) (domain.Team, error) {
	row, err := updateByUUID(ctx, s, id, teamKey, "Team", func(row *teamRow) error {
		return change((*domain.Team)(row))
	})
	return row.team(), err
}

// DeleteTeam removes a team. Accounts and sparks that name it are then in no team.
func (s *Store) DeleteTeam(ctx context.Context, id string) error {
	if err := s.write(ctx, table.Delete(teamKey(id)), table.Delete(teamDirectory().key(id))); err != nil {
		return err
	}
	return s.deletePartitions(ctx, teamPartition(id))
}

// ClearDeletedTeams empties each id whose team is gone. Accounts and sparks keep such an id in their rows.
func (s *Store) ClearDeletedTeams(ctx context.Context, teamIDs ...*string) error {
	var named []*string
	for _, id := range teamIDs {
		if *id != "" {
			named = append(named, id)
		}
	}
	teams, err := getRows[teamRow](ctx, s, convert(named, func(id *string) string { return *id }), teamKey)
	for i, team := range teams {
		if team == nil {
			*named[i] = ""
		}
	}
	return err
}
