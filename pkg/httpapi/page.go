package httpapi

// Paging is the parameters of every list.
type Paging struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Cursor string `query:"cursor" doc:"The next_cursor of the page before."`
}

// Next is the end of every list.
type Next struct {
	NextCursor string `json:"next_cursor,omitempty" doc:"Absent on the last page."`
}
