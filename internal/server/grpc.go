package server

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	protocodec "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/fleetgate/fleetgate/internal/problem"
	"github.com/fleetgate/fleetgate/internal/server/rpc"
)

const (
	// maxReceivedBytes is where gRPC itself refuses a message, with a bare
	// RESOURCE_EXHAUSTED. It is above our limit, so that a request that is merely
	// too large gets the same answer as over REST.
	maxReceivedBytes = 4 * rpc.MaxRequestBytes
	// minPingInterval lets clients keep a long wait alive through proxies.
	minPingInterval = 10 * time.Second
)

func newGRPCServer() *grpc.Server {
	return grpc.NewServer(
		grpc.ForceServerCodecV2(codec{encoding.GetCodecV2(protocodec.Name)}),
		grpc.MaxRecvMsgSize(maxReceivedBytes),
		grpc.MaxHeaderListSize(maxHeaderBytes),
		grpc.ConnectionTimeout(headerTimeout),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: minPingInterval, PermitWithoutStream: true}),
		grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
			method, _ := grpc.MethodFromServerStream(stream)
			return problem.New(problem.Unimplemented, "there is no method %s", problem.Quote(method))
		}),
	)
}

func overGRPC(handler rpc.Handler) grpc.MethodHandler {
	return func(_ any, ctx context.Context, receive func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		response, err := handler(ctx, grpcInput{ctx, receive})
		return response, fitTrailer(err)
	}
}

// grpcInput implements rpc.Input.
type grpcInput struct {
	ctx     context.Context
	receive func(any) error
}

func (in grpcInput) Header(name string) []string {
	return metadata.ValueFromIncomingContext(in.ctx, name)
}

func (in grpcInput) Decode(request proto.Message) error {
	into := &decoding{request: request}
	if err := in.receive(into); err != nil {
		// gRPC has answered already: the caller left, or broke the protocol.
		return problem.New(problem.InvalidArgument, "the request could not be received: %v", err)
	}
	return into.err
}

// decoding carries a refusal past gRPC, which answers INTERNAL to any error of a codec.
type decoding struct {
	request proto.Message
	err     error
}

// codec is gRPC's protobuf codec, except that it decodes our requests itself.
type codec struct {
	encoding.CodecV2
}

func (c codec) Unmarshal(data mem.BufferSlice, target any) error {
	into, ours := target.(*decoding)
	switch {
	case !ours:
		return c.CodecV2.Unmarshal(data, target)
	case data.Len() > rpc.MaxRequestBytes:
		into.err = rpc.TooLarge()
	default:
		buffer := data.MaterializeToBuffer(mem.DefaultBufferPool())
		defer buffer.Free()
		into.err = unmarshalWire(buffer.ReadOnlyData(), into.request)
	}
	return nil
}
