package rpc

import (
	"context"
	"time"

	lathev1 "lathe/proto/lathe/v1"
)

// askTimeout is how long a command waits for the daemon's first answer.
const askTimeout = 3 * time.Second

// Ask returns the daemon's status and a client to close. The error may be ErrNoDaemon.
func Ask(ctx context.Context, home string, port uint16) (*lathev1.StatusResponse, *Client, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	client, err := Dial(ctx, home, port)
	if err != nil {
		return nil, nil, err
	}
	status, err := client.Status(ctx, &lathev1.StatusRequest{})
	if err != nil {
		client.Close()
		return nil, nil, Stranger(port)
	}
	return status, client, nil
}
