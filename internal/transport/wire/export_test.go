package wire

// PublishFrame sends any bytes as a sealed frame.
func (c *Conn) PublishFrame(subject string, data []byte) {
	c.publish(subject, c.secret.keyFor(subject).seal(data))
}
